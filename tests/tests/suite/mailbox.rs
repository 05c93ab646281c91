//! Alerts from a real IMAP server, on loopback.

use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

use balance_tests::{Book, assert_has};
use serde_json::{Value, json};

const PASSWORD: &str = r#"pa"ss\word"#;
/// `Bank & Börse`, as a maildir spells it.
const FOLDER: &str = "mail/.Bank &- B&APY-rse";

struct Dovecot {
    process: Child,
    folder: tempfile::TempDir,
    ports: [u16; 2],
}

fn shell(folder: &tempfile::TempDir, script: &str) -> String {
    let output = Command::new("sh").args(["-ec", script]).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

impl Dovecot {
    fn with(messages: &[Vec<u8>]) -> Dovecot {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().display();
        fs::set_permissions(&folder, fs::Permissions::from_mode(0o755)).unwrap();
        for part in ["new", "cur", "tmp"] {
            fs::create_dir_all(folder.path().join(FOLDER).join(part)).unwrap();
        }
        for (index, message) in messages.iter().enumerate() {
            fs::write(folder.path().join(FOLDER).join(format!("new/{index}.test")), message)
                .unwrap();
        }
        shell(
            &folder,
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test \
             -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE -keyout key -out cert",
        );
        // Dovecot reads no mail as root.
        let user = match folder.path().metadata().unwrap().uid() {
            0 => shell(&folder, "chown -R nobody mail; echo nobody"),
            _ => shell(&folder, "id -un"),
        };
        let group = shell(&folder, &format!("id -gn {user}"));
        fs::write(folder.path().join("users"), format!("me@example.com:{{PLAIN}}{PASSWORD}\n"))
            .unwrap();
        let listeners = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let ports @ [plain, tls] = listeners.map(|listener| listener.local_addr().unwrap().port());
        let settings = format!(
            "base_dir = {path}/run\nstate_dir = {path}/state\nlog_path = {path}/log\nlisten = 127.0.0.1\n\
             protocols = imap\nauth_failure_delay = 0\nssl_cert = <{path}/cert\nssl_key = <{path}/key\n\
             default_login_user = {user}\ndefault_internal_user = {user}\ndefault_internal_group = {group}\n\
             first_valid_uid = 1\nmail_location = maildir:{path}/mail\n\
             passdb {{\n driver = passwd-file\n args = {path}/users\n}}\n\
             userdb {{\n driver = static\n args = uid={user} gid={group} home={path}/mail\n}}\n\
             service anvil {{\n chroot =\n}}\n\
             service imap-login {{\n chroot =\n inet_listener imap {{\n port = {plain}\n }}\n\
             inet_listener imaps {{\n port = {tls}\n }}\n}}\n"
        );
        fs::write(folder.path().join("settings"), settings).unwrap();
        let search = format!("{}:/usr/sbin", std::env::var("PATH").unwrap());
        let mut command = Command::new("dovecot");
        command.env("PATH", search).args(["-F", "-c"]).arg(folder.path().join("settings"));
        let process = command.stdout(Stdio::null()).spawn().expect("dovecot is installed");
        let mut server = Dovecot { process, folder, ports };
        while TcpStream::connect(("127.0.0.1", plain)).is_err() {
            assert!(server.process.try_wait().unwrap().is_none(), "dovecot did not start");
            thread::sleep(Duration::from_millis(20));
        }
        server
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn url(&self, scheme: &str, folder: &str) -> String {
        let port = self.ports[usize::from(scheme == "imaps")];
        format!("{scheme}://me@example.com@127.0.0.1:{port}/{folder}")
    }
}

impl Drop for Dovecot {
    fn drop(&mut self) {
        let _ = Command::new("kill").arg(self.process.id().to_string()).status();
        let _ = self.process.wait();
    }
}

fn alert(day: u32, body: &[u8]) -> Vec<u8> {
    let head = format!(
        "From: alerts@example.com\nTo: me@example.com\nSubject: Card alert\nMessage-ID: <{day}@example.com>\n\
         Date: {day} Mar 2026 10:00:00 +0100\nContent-Type: text/plain; charset=iso-8859-1\n\n"
    );
    [head.as_bytes(), body, b"\n"].concat()
}

fn import(
    book: &Book,
    url: &str,
    environment: &[(&str, &str)],
    more: &[&str],
) -> Result<Value, Value> {
    let arguments = [&["import", "--account", "Checking", "--yes", "--imap", url], more].concat();
    book.run_with(&[&[("BALANCE_IMAP_PASSWORD", PASSWORD)], environment].concat(), &arguments)
}

#[test]
fn alerts_become_pending_rows_once_and_stay_unread() {
    let messages = [
        alert(2, b"You made a purchase of EUR 12.50 at B\xe4ckerei M\xfcller."),
        alert(3, b"You made a purchase of EUR 40.00 at Fuel Stop."),
        alert(4, b"Your one-time code is 123456."),
        alert(5, &b"You made a purchase of EUR 1.00 at Newsletter.\n".repeat(30_000)),
    ];
    let (server, book) = (Dovecot::with(&messages), Book::new("household"));
    let certificate = server.path("cert");
    let trusting = [("SSL_CERT_FILE", certificate.to_str().unwrap())];
    let first = import(&book, &server.url("imaps", "Bank & Börse"), &trusting, &[]).unwrap();
    assert_eq!(first["status"], "applied");
    import(&book, &server.url("imap", "Bank & Börse"), &[], &[]).unwrap();
    let pending = book.call("search_bank_transactions", json!({"status": "pending"}));
    assert_has(&pending, json!({"total": 2, "sums": {"EUR": "-52.50"}}));
    assert!(pending.to_string().contains("Bäckerei Müller"), "{pending}");
    // A maildir moves a message out of `new` as soon as a client that may write has seen it.
    assert_eq!(server.path(FOLDER).join("new").read_dir().unwrap().count(), messages.len());

    let later = import(&book, &server.url("imap", "Bank & Börse"), &[], &["--since", "2037-01-01"]);
    assert_eq!(later.unwrap(), json!({"messages": 0}));
}

#[test]
fn each_failure_names_its_step() {
    let (server, book) = (Dovecot::with(&[]), Book::new("household"));
    for (url, password, cause) in [
        (server.url("imaps", "INBOX"), PASSWORD, "cannot start TLS"),
        (server.url("imap", "Missing"), PASSWORD, "cannot open the folder"),
        (server.url("imap", "INBOX"), "", "no password"),
        (
            server.url("imap", "INBOX").replace("me@example.com", "me:hunter2"),
            PASSWORD,
            "holds a password",
        ),
        (server.url("imap", "INBOX"), "hunter2", "cannot sign in"),
    ] {
        let error = import(&book, &url, &[("BALANCE_IMAP_PASSWORD", password)], &[]).unwrap_err();
        assert!(error["message"].as_str().unwrap().contains(cause), "{error}");
        assert!(!error.to_string().contains("hunter2"), "{error}");
    }
}
