//! The `path` argument of `import_statement`, which the gateway turns into the file's text.

use std::fs::DirBuilder;
use std::fs::File;
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use nix::fcntl::OFlag;
use rmcp::model::{JsonObject, Tool};
use serde_json::{Value, json};

use crate::failure::{AtPath, Failure, Result};
use crate::statement_file::{IMPORT_TOOL, StatementFile, unreadable};

/// The one folder that an assistant may import from.
#[derive(Clone)]
pub struct Folder(PathBuf);

impl Folder {
    pub fn open(path: &Path) -> Result<Self> {
        path.read_dir().at(path)?;
        path.canonicalize().at(path).map(Self)
    }

    /// A missing one is made, for its owner alone: it is going to hold bank statements.
    pub fn create(path: &Path) -> Result<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(path).at(path)?;
        Self::open(path)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub(super) fn offer_path(&self, tools: &mut [Tool]) {
        let Some(tool) = tools.iter_mut().find(|tool| tool.name == IMPORT_TOOL) else {
            return;
        };
        let schema = Arc::make_mut(&mut tool.input_schema);
        if let Some(Value::Array(required)) = schema.get_mut("required") {
            required.retain(|name| name != "content");
        }
        if let Some(Value::Object(properties)) = schema.get_mut("properties") {
            let description = format!(
                "The statement file, in or relative to {}. Prefer this to content.",
                self.0.display()
            );
            let path = json!({"type": "string", "description": description});
            properties.insert("path".to_owned(), path);
        }
    }

    fn read(&self, given: &str) -> Result<StatementFile> {
        let path = match given.strip_prefix("~/").zip(dirs::home_dir()) {
            Some((rest, home)) => home.join(rest),
            None => self.0.join(given),
        };
        // One answer for missing and outside, so that it tells nothing about other folders.
        let not_found = || {
            let given: String = given.chars().take(200).collect();
            Failure::new(
                "not_found",
                format!("There is no file {given:?} under {}.", self.0.display()),
                "Ask the person for the file's name, or to put it into that folder.",
            )
        };
        let real = path.canonicalize().ok();
        let real = real.filter(|real| real.starts_with(&self.0) && real.is_file());
        let real = real.ok_or_else(not_found)?;
        // In case a link or a pipe has taken the file's place since.
        let flags = OFlag::O_NOFOLLOW | OFlag::O_NONBLOCK;
        let file = File::options().read(true).custom_flags(flags.bits()).open(&real);
        StatementFile::read(file.map_err(|error| unreadable(&real, &error))?, &path)
    }
}

/// Replaces `path` by the file that it names.
pub async fn attach(folder: Option<&Folder>, tool: &str, arguments: &mut JsonObject) -> Result<()> {
    if tool != IMPORT_TOOL {
        return Ok(());
    }
    // Only the gateway can vouch that the text came from a file.
    arguments.remove("from_file");
    let Some(path) = arguments.remove("path").filter(|path| !path.is_null()) else {
        return Ok(());
    };
    let Some(folder) = folder.cloned() else {
        return Err(Failure::invalid(
            "This connection cannot read files, so it takes no path.",
            "Give the file's exact text as content. Or the person can run `balance import FILE \
             --account NAME`, or launch the server as `balance stdio --files FOLDER`.",
        ));
    };
    let Value::String(path) = path else {
        return Err(Failure::invalid("path is not text.", "Give the file's name."));
    };
    if arguments.get("content").is_some_and(|content| !content.is_null()) {
        return Err(Failure::invalid("Both path and content are given.", "Give only path."));
    }
    let reading = tokio::task::spawn_blocking(move || folder.read(&path));
    if let Value::Object(file) = json!(reading.await.map_err(Failure::internal)??) {
        arguments.extend(file);
    }
    Ok(())
}
