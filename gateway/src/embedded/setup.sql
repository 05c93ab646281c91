CREATE EXTENSION IF NOT EXISTS balance;
SELECT balance.migrate();

DO $$
BEGIN
    IF to_regrole('balance_gateway') IS NULL THEN
        CREATE ROLE balance_gateway LOGIN;
    END IF;
    IF to_regrole('balance_gateway_signin') IS NULL THEN
        CREATE ROLE balance_gateway_signin LOGIN;
    END IF;
END
$$;
GRANT balance_client TO balance_gateway;
ALTER ROLE balance_gateway SET log_parameter_max_length = 0;
ALTER ROLE balance_gateway SET log_parameter_max_length_on_error = 0;
GRANT balance_signin TO balance_gateway_signin;
ALTER ROLE balance_gateway_signin SET log_parameter_max_length = 0;
ALTER ROLE balance_gateway_signin SET log_parameter_max_length_on_error = 0;
