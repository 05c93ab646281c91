//! A private server that ends with its handle, or with the process.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::OnceLock;

use crate::Sql;

/// The `balance` program, built with the same profile as the caller.
pub fn program() -> PathBuf {
    let caller = std::env::current_exe().unwrap();
    let found =
        caller.ancestors().skip(1).map(|folder| folder.join("balance")).find(|path| path.is_file());
    found.expect("the balance program is built: run `make test`")
}

/// One of the programs of the PostgreSQL that the extension was built for.
pub fn postgres_program(name: &str) -> PathBuf {
    let pg_config =
        std::env::var_os("PG_CONFIG").filter(|path| !path.is_empty()).unwrap_or("pg_config".into());
    let folder = Command::new(pg_config).arg("--bindir").output().expect("pg_config runs").stdout;
    Path::new(String::from_utf8(folder).unwrap().trim()).join(name)
}

pub struct Server {
    pub home: PathBuf,
    /// The superuser's.
    pub admin_url: String,
    /// The `balance` that runs its commands.
    pub program: PathBuf,
    /// Stops the server and removes its files when its standard input closes.
    watchdog: Option<Child>,
}

impl Server {
    /// The server that most tests share, each as a tenant of its own.
    pub fn shared() -> &'static Server {
        static SHARED: OnceLock<Server> = OnceLock::new();
        SHARED.get_or_init(|| {
            let server = Server::start();
            server.skip_flushes();
            server
        })
    }

    pub fn start() -> Server {
        Server::start_with(program())
    }

    pub fn start_with(program: PathBuf) -> Server {
        let home = tempfile::Builder::new().prefix("balance-test-").tempdir().unwrap().keep();
        Server::start_in(program, home.clone(), &home)
    }

    /// `folder` is or holds the home, and is removed at the end.
    pub fn start_in(program: PathBuf, home: PathBuf, folder: &Path) -> Server {
        let watchdog = Command::new("sh")
            .args(["-c", r#"trap '' INT TERM; read -r _; "$0" db stop; rm -rf "$1""#])
            .arg(&program)
            .arg(folder)
            .env("BALANCE_HOME", &home)
            .env_remove("BALANCE_DATABASE_URL")
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut server =
            Server { home, admin_url: String::new(), program, watchdog: Some(watchdog) };
        server.resume();
        server
    }

    /// For data that need not survive a power cut.
    pub fn skip_flushes(&self) {
        self.admin().run("ALTER SYSTEM SET fsync = off");
        self.admin().run("SELECT pg_reload_conf()");
    }

    /// Lets it outlive this process.
    pub fn leave_running(mut self) {
        let _ = self.watchdog.as_mut().map(Child::kill);
    }

    /// A new database on someone else's server, given a superuser's URL of the form
    /// `postgresql://postgres@HOST/DATABASE`.
    pub fn replacing_database(admin_url: &str, name: &str) -> Server {
        let mut admin = Sql::connect(admin_url);
        admin.run(&format!("DROP DATABASE IF EXISTS {name}"));
        admin.run(&format!("CREATE DATABASE {name}"));
        let admin_url = format!("{}/{name}", admin_url.rsplit_once('/').unwrap().0);
        Sql::connect(&admin_url).run(include_str!("../../gateway/src/embedded/setup.sql"));
        Server { home: PathBuf::new(), admin_url, program: program(), watchdog: None }
    }

    /// `balance`, on this server and without a key.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command
            .env("BALANCE_HOME", &self.home)
            .env_remove("BALANCE_DATABASE_URL")
            .env_remove("BALANCE_KEY");
        if !self.is_embedded() {
            command.env("BALANCE_DATABASE_URL", self.url("balance_gateway"));
            command.env("BALANCE_SIGNIN_URL", self.url("balance_gateway_signin"));
        }
        command
    }

    pub fn is_embedded(&self) -> bool {
        self.watchdog.is_some()
    }

    fn output(&self, arguments: &[&str]) -> String {
        let output = self.command().args(arguments).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    /// Restarts it with these settings.
    pub fn configure(&mut self, settings: &[(&str, &str)]) {
        for (name, value) in settings {
            self.admin().run(&format!("ALTER SYSTEM SET {name} = '{value}'"));
        }
        self.stop();
        self.resume();
    }

    pub fn stop(&self) {
        self.output(&["db", "stop"]);
    }

    pub fn resume(&mut self) {
        self.admin_url = self.output(&["db", "url", "--admin"]);
    }

    pub fn url(&self, login: &str) -> String {
        self.admin_url.replacen("//postgres@", &format!("//{login}@"), 1)
    }

    pub fn admin(&self) -> Sql {
        Sql::connect(&self.admin_url)
    }

    /// A login that has `balance_client` and nothing else.
    pub fn client(&self) -> Sql {
        Sql::connect(&self.url("balance_gateway"))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Waiting closes its input first.
        let _ = self.watchdog.as_mut().map(Child::wait);
    }
}
