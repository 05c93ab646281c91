//! The `balance` command.
#![allow(dead_code)]

mod database;
mod embedded;
mod failure;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use embedded::{Home, Login};

#[derive(Parser)]
enum Command {
    #[command(subcommand)]
    Db(Db),
    Install {
        #[arg(long)]
        pg_config: Option<PathBuf>,
    },
}

#[derive(Subcommand)]
enum Db {
    Url {
        #[arg(long)]
        admin: bool,
    },
    Stop,
}

async fn run() -> failure::Result<()> {
    let home = Home::from_environment()?;
    match Command::parse() {
        Command::Db(Db::Url { admin: true }) => {
            println!("{}", home.start(Login::Administrator).await?)
        }
        Command::Db(Db::Url { admin: false }) => println!("{}", home.start(Login::Gateway).await?),
        Command::Db(Db::Stop) => drop(home.stop().await?),
        Command::Install { pg_config } => drop(embedded::install(pg_config.as_deref())?),
    }
    Ok(())
}

#[tokio::main]
async fn main() -> ExitCode {
    let Err(failure) = run().await else {
        return ExitCode::SUCCESS;
    };
    eprintln!("{failure}\n{}", failure.hint.as_deref().unwrap_or_default());
    ExitCode::FAILURE
}
