-- Only balance.signin touches these tables. Each secret is stored as its SHA-256.

CREATE TABLE balance.site (
    only_row boolean PRIMARY KEY CHECK (only_row),
    origin   text NOT NULL
);
COMMENT ON TABLE balance.site IS 'The address of the gateway that started last, for sign-in links.';

CREATE TABLE balance.signin_link (
    hash       bytea PRIMARY KEY,
    person_id  bigint NOT NULL REFERENCES balance.person,
    expires_at timestamptz NOT NULL,
    mailed     boolean NOT NULL
);
COMMENT ON TABLE balance.signin_link IS 'A sign-in link that has not been used.';
CREATE INDEX signin_link_by_person ON balance.signin_link (person_id);
CREATE INDEX signin_link_by_expiry ON balance.signin_link (expires_at);

CREATE TABLE balance.passkey (
    id         text COLLATE "C" PRIMARY KEY,
    person_id  bigint NOT NULL REFERENCES balance.person,
    name       text NOT NULL,
    verifier   text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    used_at    timestamptz
);
COMMENT ON TABLE balance.passkey IS 'A WebAuthn credential. verifier holds its public key and counter.';
CREATE INDEX passkey_by_person ON balance.passkey (person_id);

CREATE TABLE balance.passkey_challenge (
    hash       bytea PRIMARY KEY,
    expires_at timestamptz NOT NULL,
    state      text NOT NULL
);
COMMENT ON TABLE balance.passkey_challenge IS 'A WebAuthn challenge that awaits its one answer.';
CREATE INDEX passkey_challenge_by_expiry ON balance.passkey_challenge (expires_at);

CREATE TABLE balance.oauth_client (
    id            text COLLATE "C" PRIMARY KEY,
    name          text NOT NULL,
    redirect_uris text[] NOT NULL,
    secret_hash   bytea,
    expires_at    timestamptz
);
COMMENT ON TABLE balance.oauth_client IS 'An OAuth client. It is forgotten at expires_at unless someone consents to it.';
CREATE INDEX oauth_client_by_expiry ON balance.oauth_client (expires_at);

CREATE TABLE balance.oauth_code (
    hash          bytea PRIMARY KEY,
    expires_at    timestamptz NOT NULL,
    client_id     text COLLATE "C" NOT NULL,
    redirect_uri  text NOT NULL,
    challenge     text NOT NULL,
    resource      text NOT NULL,
    person_id     bigint NOT NULL REFERENCES balance.person,
    chosen_book   bigint NOT NULL REFERENCES balance.book,
    scope         text NOT NULL,
    approval      text NOT NULL,
    credential_id bigint REFERENCES balance.credential
);
COMMENT ON TABLE balance.oauth_code IS 'A person''s consent, and the grant that the client exchanged it for.';
CREATE INDEX oauth_code_by_expiry ON balance.oauth_code (expires_at);

CREATE TABLE balance.token (
    hash          bytea PRIMARY KEY,
    credential_id bigint NOT NULL REFERENCES balance.credential,
    purpose       text NOT NULL CHECK (purpose IN ('session', 'access', 'refresh', 'rotated')),
    expires_at    timestamptz NOT NULL,
    client_id     text COLLATE "C",
    resource      text
);
COMMENT ON TABLE balance.token IS 'A passing secret of a session or an OAuth grant.';
CREATE INDEX token_by_expiry ON balance.token (expires_at);

CREATE POLICY sign_in ON balance.site TO balance_owner USING (true);
CREATE POLICY sign_in ON balance.signin_link TO balance_owner USING (true);
CREATE POLICY sign_in ON balance.passkey TO balance_owner USING (true);
CREATE POLICY sign_in ON balance.passkey_challenge TO balance_owner USING (true);
CREATE POLICY sign_in ON balance.oauth_client TO balance_owner USING (true);
CREATE POLICY sign_in ON balance.oauth_code TO balance_owner USING (true);
CREATE POLICY sign_in ON balance.token TO balance_owner USING (true);
CREATE POLICY sign_in ON balance.credential TO balance_owner USING (source <> 'key');
