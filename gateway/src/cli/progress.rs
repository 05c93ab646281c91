//! A sign of life during a long step, on a terminal only.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Quicker steps show nothing, so that nothing flickers.
const QUIET: Duration = Duration::from_millis(300);

/// A step is one statement in the database, so there is no fraction to show, only the time.
pub async fn while_showing<T>(step: &str, work: impl Future<Output = T>) -> T {
    let mut work = std::pin::pin!(work);
    if let Ok(outcome) = tokio::time::timeout(QUIET, &mut work).await {
        return outcome;
    }
    let style = ProgressStyle::with_template("{spinner} {msg} ({elapsed})");
    // It draws on standard error, and hides itself if that is no terminal.
    let spinner = ProgressBar::new_spinner()
        .with_style(style.expect("the template is valid"))
        .with_message(super::render::printable(step))
        .with_finish(ProgressFinish::AndClear);
    spinner.enable_steady_tick(Duration::from_millis(100));
    work.await
}
