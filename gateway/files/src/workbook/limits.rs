//! Refuses small files that would take up a lot of memory.

use std::io::{self, Cursor, Read};

use super::damaged;
use crate::{MAX_BYTES, Problem};

/// What an XLSX may unpack to: enough for 250,000 rows of a dozen columns.
const MAX_UNPACKED: u64 = 160 * 1024 * 1024;
/// The cells, filled or not, that the sheets of an XLS may span: 65,536 rows of 60 columns.
const MAX_XLS_AREA: u64 = 4_000_000;

/// Counts the bytes as they unpack, since the sizes that an archive states can lie.
pub fn check_unpacked_size(bytes: &[u8]) -> Result<(), Problem> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let mut left = MAX_UNPACKED;
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(damaged)?;
        let size = if part.size() > left {
            part.size()
        } else {
            io::copy(&mut part.take(left + 1), &mut io::sink()).map_err(damaged)?
        };
        left = left
            .checked_sub(size)
            .ok_or_else(|| Problem::too_large(format!("{} MB unpacked", MAX_UNPACKED >> 20)))?;
    }
    Ok(())
}

/// The XLS reader allocates every sheet's whole rectangle as it opens the file,
/// so the rectangles are measured from the cell records first.
pub fn check_xls_area(bytes: &[u8]) -> Result<(), Problem> {
    const END_OF_SHEET: u16 = 0x000a;
    const MULTIPLE_NUMBERS: u16 = 0x00bd;
    const CELLS: [u16; 8] =
        [0x0006, 0x00d6, 0x00fd, 0x0203, 0x0204, 0x0205, 0x027e, MULTIPLE_NUMBERS];
    let mut file = cfb::CompoundFile::open(Cursor::new(bytes)).map_err(damaged)?;
    let stream =
        file.open_stream("Workbook").or_else(|_| file.open_stream("Book")).map_err(damaged)?;
    let mut records = Vec::new();
    stream.take(MAX_BYTES as u64).read_to_end(&mut records).map_err(damaged)?;
    let word = |at: usize| Some(u16::from_le_bytes(records.get(at..at + 2)?.try_into().ok()?));
    let (mut at, mut area, mut rows, mut columns) = (0, 0, 0, 0);
    while let Some((kind, length)) = word(at).zip(word(at + 2)) {
        if let Some((row, column)) =
            word(at + 4).zip(word(at + 6)).filter(|_| CELLS.contains(&kind))
        {
            let count = if kind == MULTIPLE_NUMBERS { length / 6 } else { 1 };
            rows = rows.max(u64::from(row) + 1);
            columns = columns.max(u64::from(column) + u64::from(count));
        }
        if area + rows * columns > MAX_XLS_AREA {
            return Err(Problem::too_large(format!("{MAX_XLS_AREA} cells")));
        }
        if kind == END_OF_SHEET {
            (area, rows, columns) = (area + rows * columns, 0, 0);
        }
        at += 4 + usize::from(length);
    }
    Ok(())
}
