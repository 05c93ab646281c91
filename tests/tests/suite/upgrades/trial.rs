//! A made-up release 0.0.1, and the two steps that lead from it to today's tables.

use balance_tests::Server;

use super::RELEASE;

pub const EARLIER: &str = "0.0.1";

/// Makes a database what that release would have left: other columns, tables, functions and grants.
pub fn age(server: &Server) {
    server.admin().run(&format!(
        "ALTER TABLE balance.entry RENAME memo TO note;
         CREATE TABLE balance.rate AS TABLE balance.price;
         DROP TABLE balance.price;

         ALTER EXTENSION balance DROP FUNCTION balance.unbind_role;
         ALTER EXTENSION balance DROP FUNCTION balance.release;
         ALTER EXTENSION balance DROP FUNCTION balance.all_books;
         DROP FUNCTION balance.unbind_role, balance.release, balance.all_books;
         CREATE FUNCTION balance.release(book bigint) RETURNS int RETURN 1;
         CREATE FUNCTION balance.all_books() RETURNS int RETURN 1;
         CREATE FUNCTION balance.retired() RETURNS int RETURN 1;
         ALTER EXTENSION balance ADD FUNCTION balance.release;
         ALTER EXTENSION balance ADD FUNCTION balance.all_books;
         ALTER EXTENSION balance ADD FUNCTION balance.retired;
         GRANT EXECUTE ON FUNCTION balance.create_key TO balance_client;
         ALTER FUNCTION balance.transfer OWNER TO balance_owner;

         UPDATE balance.schema_version SET version = '{EARLIER}';
         UPDATE pg_extension SET extversion = '{EARLIER}' WHERE extname = 'balance'"
    ));
}

/// The earlier release, the later one, and the statements. The last step ends with `last`.
pub fn steps(last: &str) -> [(&'static str, &'static str, String); 2] {
    let prices = include_str!("../../../../sql/schema/prices.sql");
    let table = prices.split("\n\n").next().unwrap();
    let second = format!(
        "{table}
         ALTER TABLE balance.price DISABLE TRIGGER guard;
         INSERT INTO balance.price TABLE balance.rate;
         DROP TABLE balance.rate; {last}"
    );
    [
        (EARLIER, "0.0.2", "ALTER TABLE balance.entry RENAME note TO memo".into()),
        ("0.0.2", RELEASE, second),
    ]
}

/// Declares steps in the database, for when the test does not write the extension's files.
pub fn declare(server: &Server, steps: &[(&str, &str, String)]) {
    for (earlier, later, statements) in steps {
        server.admin().run(&format!(
            "CREATE FUNCTION balance.upgrade_from_{}() RETURNS text[] RETURN ARRAY['{later}', $step${statements}$step$]",
            earlier.replace('.', "_")
        ));
    }
}

pub fn forget(server: &Server) {
    server.admin().run("DROP FUNCTION balance.upgrade_from_0_0_1, balance.upgrade_from_0_0_2");
}
