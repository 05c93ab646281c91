//! Turns a file's bytes into the text that the extension reads.
