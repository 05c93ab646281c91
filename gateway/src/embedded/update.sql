-- Runs the extension's script again, even for another build of the same release.
DO $$
BEGIN
    UPDATE pg_extension SET extversion = 'any' WHERE extname = 'balance';
    IF FOUND THEN
        ALTER EXTENSION balance UPDATE;
    END IF;
END
$$;
