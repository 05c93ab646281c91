//! Builds the extension, so that the binary carries it and `cargo install` gives a working product.

use std::env::{self, consts::DLL_SUFFIX};
use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, exit};

use sha2::{Digest, Sha256};

#[allow(dead_code, reason = "the gateway uses the rest")]
#[path = "src/embedded/installation.rs"]
mod installation;
use installation::Installation;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("CARGO_FEATURE_EXTENSION").is_some()
        && let Err(error) = embed_extension()
    {
        eprintln!("{error}");
        exit(1);
    }
}

fn embed_extension() -> Result<()> {
    println!("cargo::rerun-if-env-changed=PG_CONFIG");
    for source in ["balance_ext", "sql", "Cargo.toml", "Cargo.lock"] {
        println!("cargo::rerun-if-changed=../{source}");
    }
    let postgres = match env::var_os("PG_CONFIG").filter(|path| !path.is_empty()) {
        Some(pg_config) => Installation::at(Path::new(&pg_config))?,
        None => Installation::all().find(Installation::can_build).ok_or(
            "Found no PostgreSQL 15 to 18 with its server headers. \
             Run `make build`, which installs it, or set PG_CONFIG to its pg_config.",
        )?,
    };
    if !postgres.can_build() {
        return Err(format!(
            "{} is PostgreSQL {}. Balance needs 15 to 18, with the server and its headers.",
            postgres.pg_config().display(),
            postgres.major
        )
        .into());
    }

    let out = PathBuf::from(env::var("OUT_DIR")?);
    let release = env::var("CARGO_PKG_VERSION")?;
    let upgrades = upgrades(&release)?;
    let control = fs::read_to_string("../sql/balance.control")?;
    let mut digest = Sha256::new();
    for (bytes, name) in [
        (fs::read(build_library(&postgres, &out)?)?, "library"),
        (format!("{control}default_version = '{release}'\n").into(), "control"),
        (script(&upgrades)?.into(), "script"),
    ] {
        digest.update(&bytes);
        fs::write(out.join(name), bytes)?;
    }
    let digest = hex::encode(digest.finalize());
    let pg_config = postgres.pg_config();
    println!("cargo::rustc-env=EXTENSION_DIGEST={digest}");
    let earlier = Vec::from_iter(upgrades.iter().map(|upgrade| upgrade.earlier.as_str()));
    println!("cargo::rustc-env=EXTENSION_EARLIER={}", earlier.join(" "));
    println!("cargo::rustc-env=EXTENSION_MAJOR={}", postgres.major);
    println!("cargo::rustc-env=EXTENSION_PG_CONFIG={}", pg_config.display());
    Ok(())
}

/// A file `sql/upgrade/EARLIER--LATER.sql`.
struct Upgrade {
    earlier: String,
    later: String,
    statements: String,
}

/// The files as one chain, from this release backwards.
fn upgrades(release: &str) -> Result<Vec<Upgrade>> {
    let mut files = Vec::new();
    for entry in fs::read_dir("../sql/upgrade")? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let Some(releases) = name.strip_suffix(".sql") else { continue };
        let (earlier, later) = releases
            .split_once("--")
            .ok_or_else(|| format!("Name sql/upgrade/{name} as EARLIER--LATER.sql."))?;
        let statements = fs::read_to_string(entry.path())?;
        files.push(Upgrade { earlier: earlier.into(), later: later.into(), statements });
    }
    let mut chain: Vec<Upgrade> = Vec::new();
    while !files.is_empty() {
        let wanted = chain.last().map_or(release, |upgrade| &upgrade.earlier);
        let found = files.iter().position(|upgrade| upgrade.later == wanted).ok_or_else(|| {
            format!("The files in sql/upgrade must form one chain, but none leads to {wanted}.")
        })?;
        chain.push(files.swap_remove(found));
    }
    Ok(chain)
}

fn script(upgrades: &[Upgrade]) -> Result<String> {
    const PLACE: &str = "-- The build puts the files of upgrade/ here.\n";
    let script = fs::read_to_string("../sql/extension.sql")?;
    let (before, after) =
        script.split_once(PLACE).ok_or("sql/extension.sql has no place for the upgrades.")?;
    let calls = String::from_iter(upgrades.iter().map(|Upgrade { earlier, later, statements }| {
        format!("CALL pg_temp.upgrade('{earlier}', '{later}', $upgrade$\n{statements}$upgrade$);\n")
    }));
    Ok(format!("{before}{calls}{after}"))
}

fn build_library(postgres: &Installation, out: &Path) -> Result<PathBuf> {
    // The outer build locks its own target folder, so this one needs another. OUT_DIR is
    // TARGET/PROFILE/build/PACKAGE/out, and a folder under TARGET outlives a change of flags.
    let target = out.ancestors().nth(4).unwrap_or(out);
    let target = target.join(format!("extension-pg{}", postgres.major));
    let profile = env::var("PROFILE")?;

    let mut cargo = Command::new(env::var("CARGO")?);
    cargo
        .args(["build", "--locked", "--package", "balance_ext"])
        .args(["--no-default-features", "--features"])
        .arg(format!("pg{}", postgres.major))
        .args((profile == "release").then_some("--release"))
        .arg("--target-dir")
        .arg(&target)
        .env("PGRX_PG_CONFIG_PATH", postgres.pg_config())
        .env("CARGO_BUILD_BUILD_DIR", &target)
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .env_remove("CLIPPY_ARGS")
        .env_remove("CARGO_FEATURE_DEFAULT")
        .env_remove("CARGO_FEATURE_EXTENSION");
    if !cargo.status()?.success() {
        return Err("The extension did not build; the cause is above.".into());
    }
    Ok(target.join(profile).join(format!("libbalance_ext{DLL_SUFFIX}")))
}
