//! Refuses small files that would take up a lot of memory.

use std::io::{self, Cursor, Read};

use calamine::{Xls, XlsError, XlsOptions};

use super::damaged;
use crate::Problem;

/// What an XLSX may unpack to: enough for 250,000 rows of a dozen columns.
const MAX_UNPACKED: u64 = 160 * 1024 * 1024;
/// The cells, filled or not, that the sheets of an XLS may span: 65,536 rows of 60 columns.
const MAX_XLS_AREA: usize = 4_000_000;

/// Counts the bytes as they unpack, since the sizes that an archive states can lie.
pub fn check_unpacked_size(bytes: &[u8]) -> Result<(), Problem> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let too_large = || Problem::too_large(format!("{} MB unpacked", MAX_UNPACKED >> 20));
    if archive.decompressed_size().is_some_and(|stated| stated > MAX_UNPACKED.into()) {
        return Err(too_large());
    }
    let mut left = MAX_UNPACKED;
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(damaged)?;
        let size = io::copy(&mut part.take(left + 1), &mut io::sink()).map_err(damaged)?;
        left = left.checked_sub(size).ok_or_else(too_large)?;
    }
    Ok(())
}

/// The XLS reader allocates every sheet's whole rectangle as it opens the file.
pub fn open_xls(bytes: &[u8]) -> Result<Xls<Cursor<&[u8]>>, Problem> {
    let mut options = XlsOptions::default();
    options.max_cells = MAX_XLS_AREA;
    Xls::new_with_options(Cursor::new(bytes), options).map_err(|error| match error {
        XlsError::CellLimitExceeded { .. } => Problem::too_large(format!("{MAX_XLS_AREA} cells")),
        other => damaged(other),
    })
}
