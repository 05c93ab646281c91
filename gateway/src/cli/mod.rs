//! The commands. Each file holds a group's arguments, its help and what it does.

mod alerts;
mod approve;
mod call;
mod db;
mod demo;
mod demo_household;
mod destination;
mod export;
mod file_options;
mod import;
mod import_journal;
mod init;
mod install;
mod manage;
mod output;
mod prices;
mod progress;
mod receipt;
mod render;
mod serve;
mod session;
mod signin;
mod table;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use tokio::runtime::Builder;

use self::output::Output;
use crate::failure::{Failure, Result};

const AFTER_HELP: &str = "\
Start here:
  balance demo
  balance init --book Home --currency EUR --chart household --assistant write
  balance call                       lists the tools
  balance import march.csv --account Checking

Environment:
  BALANCE_DATABASE_URL  A PostgreSQL server with the extension. Default: the embedded one
  BALANCE_HOME          Where the embedded server keeps the books. Default: your data folder
  BALANCE_KEY           The key to act with. Default: the embedded server's owner
  BALANCE_LOG           off, error, warn, info or debug";

/// Double-entry books that an AI assistant can keep and cannot corrupt.
#[derive(Parser)]
#[command(name = "balance", version, after_help = AFTER_HELP)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print the {"ok": …} envelope instead of tables, and ask nothing
    #[arg(long, global = true, display_order = 100)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Take a tour of two sample books, apart from your own
    Demo,
    Init(init::Init),
    Call(call::Call),
    Import(import::Import),
    Prices(prices::Prices),
    ImportJournal(import_journal::ImportJournal),
    Export(export::Export),
    Receipt(receipt::Receipt),
    Approve(approve::Approve),
    Deny(approve::Deny),
    #[command(subcommand)]
    Key(manage::Key),
    #[command(subcommand)]
    Member(manage::Member),
    Access(manage::Access),
    Stdio(serve::Stdio),
    Serve(serve::Serve),
    Open(signin::Open),
    LoginLink(signin::LoginLink),
    #[command(subcommand)]
    Db(db::Db),
    Install(install::Install),
}

impl Command {
    async fn run(self, output: Output) -> Result<()> {
        match self {
            Self::Demo => demo::run(output).await,
            Self::Init(command) => command.run(output).await,
            Self::Call(command) => command.run(output).await,
            Self::Import(command) => command.run(output).await,
            Self::Prices(command) => command.run(output).await,
            Self::ImportJournal(command) => command.run(output).await,
            Self::Export(command) => command.run(output).await,
            Self::Receipt(command) => command.run(output).await,
            Self::Approve(command) => command.run(output).await,
            Self::Deny(command) => command.run(output).await,
            Self::Key(command) => command.run(output).await,
            Self::Member(command) => command.run(output).await,
            Self::Access(command) => command.run(output).await,
            Self::Stdio(command) => command.run().await,
            Self::Serve(command) => command.run().await,
            Self::Open(command) => command.run(output).await,
            Self::LoginLink(command) => command.run(output).await,
            Self::Db(command) => command.run(output).await,
            Self::Install(command) => command.run(output),
        }
    }
}

pub fn main() -> ExitCode {
    let Arguments { command, json } = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(error) if error.use_stderr() && std::env::args_os().any(|word| word == "--json") => {
            let hint = "See `balance COMMAND --help`.";
            Output { json: true }.failure(&Failure::invalid(error.to_string().trim(), hint));
            return ExitCode::from(2);
        }
        Err(error) => error.exit(),
    };
    // On stdio, standard output belongs to the protocol.
    let json = json && !matches!(command, Command::Stdio(_));
    let output = Output { json };
    let is_service = matches!(command, Command::Serve(_));
    start_logging(is_service);
    let mut runtime = match is_service {
        true => Builder::new_multi_thread(),
        false => Builder::new_current_thread(),
    };
    // A call takes the database several times what it takes the gateway, and waking an idle
    // thread for it would add a third.
    runtime.worker_threads(
        std::thread::available_parallelism().map_or(1, |cores| cores.get().div_ceil(2)),
    );
    let runtime = runtime.enable_all().build().map_err(Failure::internal);
    let outcome = runtime.and_then(|runtime| {
        let outcome = runtime.block_on(command.run(output));
        // A read of standard input cannot be cancelled, and would hold up a plain drop.
        runtime.shutdown_background();
        outcome
    });
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            output.failure(&failure);
            ExitCode::FAILURE
        }
    }
}

/// Standard error, without any key that a caller put where a name belongs. An event is one write.
struct Log;

impl std::io::Write for Log {
    fn write(&mut self, event: &[u8]) -> std::io::Result<usize> {
        let text = String::from_utf8_lossy(event);
        std::io::stderr().write_all(balance_core::keys::without_keys(&text).as_bytes())?;
        Ok(event.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

fn start_logging(is_service: bool) {
    use tracing::level_filters::LevelFilter;
    use tracing_subscriber::{filter::Targets, fmt, prelude::*};

    let chosen = std::env::var("BALANCE_LOG").ok();
    let level = chosen.and_then(|level| level.parse().ok());
    let level = level.unwrap_or(match is_service {
        true => LevelFilter::INFO,
        false => LevelFilter::WARN,
    });
    // Libraries log whole requests below this level, and those hold keys and people's books.
    let libraries = level.min(LevelFilter::ERROR);
    let targets = Targets::new().with_default(libraries);
    tracing_subscriber::registry()
        .with(fmt::layer().with_target(false).with_writer(|| Log))
        .with(targets.with_target("balance", level))
        .init();
}
