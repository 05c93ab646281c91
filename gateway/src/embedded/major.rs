//! Moves the books to a newer major version of PostgreSQL, which cannot read an older one's files.

use std::cmp::Ordering;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Seek};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::process::Stdio;

use tokio::runtime::Handle;

use super::client::run_program;
use super::extension::{Extension, replace_file};
use super::home::Home;
use super::installation::Installation;
use super::mirror::{self, Mirror};
use super::operator::Operator;
use super::{SUPERUSER, cluster, installed, process};
use crate::failure::{AtPath, Failure, Result};
use crate::folder;

/// Running gateways must reach neither server: a write after the dump would be lost.
/// The port only names the socket.
const SECLUDED: [&str; 2] = ["--port=1", "--listen_addresses="];
/// The settings that the owner may have changed.
const SETTINGS: [&str; 3] = ["postgresql.auto.conf", "pg_hba.conf", "pg_ident.conf"];
/// Left behind: no standby can follow the new cluster, so its first commit would wait for ever,
/// and its WAL files have the same names as those in the old archive.
const OF_THE_OLD_CLUSTER: [&str; 2] = ["archive_mode", "synchronous_standby_names"];

/// The PostgreSQL to run, and the one to move the books from if they are in an older format.
/// It changes nothing, so a refusal leaves a running server to the build that started it.
pub fn choose(home: &Home, extension: &Extension) -> Result<(Installation, Option<Installation>)> {
    if !home.has_database() {
        return Ok((extension.installation()?, None));
    }
    let path = home.data().join("PG_VERSION");
    let format: u32 = fs::read_to_string(&path)
        .and_then(|text| text.trim().parse().map_err(std::io::Error::other))
        .at(&path)?;
    let built_for = extension.major();
    let own = match extension.installation() {
        Ok(postgres) if built_for == format => return Ok((postgres, None)),
        own => own,
    };
    let last_used = installed::pg_config(home).and_then(|path| Installation::at(&path).ok());
    let reader = (last_used.into_iter().chain(Installation::all()))
        .find(|postgres| postgres.major == format && postgres.has_server());

    let refuse = |cause: String, fix: String| {
        let books = home.path().display();
        let message = format!("The books in {books} are in PostgreSQL {format}'s format, {cause}.");
        Err(Failure::new("unsupported", message, format!("Nothing was changed. {fix}")))
    };
    let other_build = format!("and this build is for {built_for}");
    let rebuild = |reader: &Installation| {
        let pg_config = reader.pg_config();
        format!("Use a build for {format}: PG_CONFIG={} make build", pg_config.display())
    };
    let reinstall = format!(
        "Install it again (apt install postgresql-{format}, brew install postgresql@{format}, \
         or put its pg_config first on PATH)"
    );
    match (reader, own) {
        (Some(reader), _) if built_for == format => Ok((reader, None)),
        (None, _) => refuse(
            "and that version is not installed".into(),
            match built_for.cmp(&format) {
                Ordering::Less => format!("{reinstall}, and use a build for it."),
                Ordering::Equal => format!(
                    "{reinstall}. To leave it for good, then run a build for the newer version, \
                     which moves the books: PG_CONFIG=/path/to/its/pg_config make build"
                ),
                Ordering::Greater => format!(
                    "{reinstall} and repeat this command, which moves the books to {built_for}. \
                     After that you can remove it."
                ),
            },
        ),
        (Some(reader), _) if built_for < format => refuse(other_build, rebuild(&reader)),
        (Some(reader), Err(_)) => {
            refuse(format!("{other_build}, which is not installed"), rebuild(&reader))
        }
        (Some(_), Ok(_)) if home.data().join("standby.signal").exists() => refuse(
            other_build,
            "This is a standby: move its primary first, then copy that again.".into(),
        ),
        (Some(reader), Ok(postgres)) => Ok((postgres, Some(reader))),
    }
}

/// Loads a dump of every database and role into a new data folder, and only then swaps the two.
pub fn move_books(
    home: &Home,
    extension: &Extension,
    [old, new]: [&Installation; 2],
    operator: &Operator,
) -> Result<()> {
    process::stop(home)?;
    let copied = copy(home, extension, [old, new], operator);
    let cleared = process::stop(home).and_then(|_| discard(home));
    copied.and(cleared).map_err(|failure| {
        Failure::new(
            "upgrade_failed",
            format!(
                "Could not move the books from PostgreSQL {} to {}. {failure}",
                old.major, new.major
            ),
            format!(
                "They are as they were. Fix that and repeat the command, or use a build for {}: \
                 PG_CONFIG={} make build",
                old.major,
                old.pg_config().display()
            ),
        )
    })?;

    let mut kept = home.file(&format!("data-{}", old.major));
    while kept.exists() {
        kept.as_mut_os_string().push("-again");
    }
    fs::rename(home.data(), &kept).at(&kept)?;
    finish(home)?;
    let (old, new, kept) = (old.major, new.major, kept.display());
    tracing::warn!("moved the books from PostgreSQL {old} to {new}; the old files are in {kept}");
    Ok(())
}

fn copy(
    home: &Home,
    extension: &Extension,
    [old, new]: [&Installation; 2],
    operator: &Operator,
) -> Result<()> {
    let workshop = workshop(home)?;
    folder::create_private(&workshop.private())?;

    // A dump calls none of the extension's functions, so the old server needs no library.
    let options = vec!["--default_transaction_read_only=on".to_owned()];
    let plain = Mirror { program: old.programs.join("postgres"), options };
    process::start(home, &plain, operator, &SECLUDED)?;
    let path = workshop.file("books.sql");
    let arguments = ["--dbname", &home.url(SUPERUSER, "postgres")?];
    // The server's own: that of a newer major version may predate a change in this one's catalogs.
    run_program(old, "pg_dumpall", &arguments, Stdio::null(), File::create(&path).at(&path)?)?;
    let dump = without_superuser(&path).at(&path)?;

    cluster::create(&workshop, new, operator)?;
    for name in SETTINGS {
        let (from, to) = (home.data().join(name), workshop.data().join(name));
        replace_file(&to, &for_new_cluster(&fs::read(&from).at(&from)?), 0o644)?;
    }
    workshop.restart(new, extension, operator, &SECLUDED)?;
    let arguments = ["-Xq", "-vON_ERROR_STOP=1", &workshop.url(SUPERUSER, "postgres")?];
    run_program(new, "psql", &arguments, dump, Stdio::null())?;
    // Here, so that a failed upgrade of the tables also leaves the books where they were.
    Handle::current().block_on(async {
        let database = cluster::database(&workshop).await?;
        cluster::set_up(&database).await?;
        database.run("VACUUM ANALYZE").await
    })?;
    process::stop(&workshop)?;
    fs::rename(workshop.data(), home.moved_data()).at(&home.moved_data())?;
    folder::sync(&home.private())
}

fn for_new_cluster(settings: &[u8]) -> Vec<u8> {
    let comes_along = |line: &&[u8]| {
        let line = String::from_utf8_lossy(line).trim().to_lowercase();
        let name = line.split(['=', ' ', '\t']).next().unwrap_or_default();
        let stays = OF_THE_OLD_CLUSTER.contains(&name);
        if stays {
            tracing::warn!("the move turns {name} off: start archives and standbys anew after it");
        }
        !stays
    };
    settings.split_inclusive(|&byte| byte == b'\n').filter(comes_along).flatten().copied().collect()
}

/// The new cluster has its superuser already, and any other error must stop the load.
fn without_superuser(path: &Path) -> std::io::Result<File> {
    let mut dump = File::options().read(true).write(true).open(path)?;
    let creation = format!("CREATE ROLE {SUPERUSER};");
    let mut place = 0;
    for line in BufReader::new(&dump).split(b'\n') {
        let line = line?;
        if line == creation.as_bytes() {
            dump.write_all_at(b"--", place)?;
            break;
        }
        place += line.len() as u64 + 1;
    }
    dump.rewind().map(|()| dump)
}

fn workshop(home: &Home) -> Result<Home> {
    Home::at(&home.file("moving"))
}

/// Clears away the second server, also one that an interrupted move left running.
pub fn discard(home: &Home) -> Result<()> {
    let workshop = workshop(home)?;
    if workshop.private().exists() {
        workshop.shut_down()?;
    }
    mirror::remove(workshop.path())
}

/// Completes a move whose old folder is already set aside. Until then, that one may be written to.
pub fn finish(home: &Home) -> Result<()> {
    let moved = home.moved_data();
    if !moved.exists() || home.data().try_exists().at(&home.data())? {
        return mirror::remove(&moved);
    }
    fs::rename(&moved, home.data()).at(&moved)?;
    folder::sync(&home.private())
}
