//! The `balance` program with a temporary home, run as a user would run it.

use std::fs;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use balance_tests::StdioClient;
use serde_json::{Value, json};
use tempfile::TempDir;

pub struct Program {
    pub folder: TempDir,
    pub home: PathBuf,
    pub path: PathBuf,
    /// Run as this user instead of the tests' own.
    pub user: Option<u32>,
    pub variables: Vec<(&'static str, String)>,
}

impl Program {
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        Self {
            home: folder.path().join("home"),
            path: balance_tests::program(),
            folder,
            user: None,
            variables: Vec::new(),
        }
    }

    /// With a book that has Assets:Bank and Income:Sales, and an assistant's key for it.
    pub fn with_book() -> (Self, String) {
        let program = Self::new();
        let created =
            program.result("init --book Shop --currency EUR --chart empty --assistant write");
        for (name, kind) in [("Assets:Bank", "asset"), ("Income:Sales", "income")] {
            let account = json!({"name": name, "type": kind, "currency": "EUR"});
            program.result(&format!("call save_account {account} --yes"));
        }
        let key = &created["settings"]["mcpServers"]["balance"]["env"]["BALANCE_KEY"];
        (program, key.as_str().unwrap().to_owned())
    }

    /// `line` is split at spaces.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(&self.path);
        command.args(line.split_whitespace()).current_dir(self.folder.path());
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        command.env("BALANCE_HOME", &self.home).envs(self.variables.clone());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        if let Some(user) = self.user {
            command.uid(user).gid(user);
        }
        command
    }

    pub fn typing(&self, line: &str, input: &str) -> Output {
        let mut child = self.command(line).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        child.wait_with_output().unwrap()
    }

    pub fn text(&self, line: &str) -> String {
        succeeded(self.typing(line, ""))
    }

    pub fn result(&self, line: &str) -> Value {
        let envelope: Value = self.text(&format!("--json {line}")).parse().unwrap();
        assert_eq!(envelope["ok"], true);
        envelope["result"].clone()
    }

    pub fn error(&self, line: &str) -> Value {
        let output = self.typing(&format!("--json {line}"), "");
        let envelope: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert!(!output.status.success() && envelope["ok"] == false, "{envelope}");
        envelope["error"].clone()
    }

    pub fn set(&mut self, name: &'static str, value: &str) {
        self.variables.push((name, value.to_owned()));
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn psql(&self) -> Command {
        let mut psql = Command::new(balance_tests::postgres_program("psql"));
        psql.args(["-XAtq", "-v", "ON_ERROR_STOP=1", &self.text("db url --admin")]);
        psql
    }

    pub fn sql(&self, statement: &str) -> String {
        succeeded(self.psql().args(["-c", statement]).output().unwrap())
    }

    pub fn server_id(&self) -> String {
        let status = fs::read_to_string(self.home.join("postgres/data/postmaster.pid")).unwrap();
        status.lines().next().unwrap().to_owned()
    }

    /// Kills the server, and waits until none of its processes is left.
    pub fn crash_server(&self) {
        signal("KILL", &self.server_id());
        let life = fs::File::open(self.home.join("postgres/running.lock")).unwrap();
        life.lock().unwrap();
    }

    pub fn stdio(&self, key: &str, options: &str) -> StdioClient {
        let mut command = self.command(&format!("stdio {options}"));
        command.env("BALANCE_KEY", key).stderr(Stdio::inherit()).process_group(0);
        StdioClient::launch(&mut command)
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        let _ = self.command("db stop").output();
    }
}

pub fn succeeded(output: Output) -> String {
    let [out, error] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{out}{error}");
    out.trim().to_owned()
}

pub fn signal(name: &str, id: &str) {
    let kill = Command::new("sh").args(["-c", r#"kill -s "$0" -- "$1""#, name, id]).output();
    succeeded(kill.unwrap());
}
