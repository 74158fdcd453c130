//! Opens a file as a stream of plain bytes, and tells what kind of content it has.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;
use std::rc::Rc;

use encoding_rs::{UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use shakedown_model::text;

use crate::Problem;

/// How much of a file decides its format.
const HEAD: usize = 64 << 10;

/// Never fails: an error ends the stream and is left in [`Source::failure`].
pub(crate) type Input = BufReader<Box<dyn Read>>;

pub(crate) struct Source {
    pub content: Content,
    pub failure: Rc<Cell<Option<io::Error>>>,
}

/// Text of any kind comes without a byte order mark, and UTF-16 comes as UTF-8.
pub(crate) enum Content {
    Pcap(Input),
    PcapNg(Input),
    Json(Input),
    Text { head: String, input: Input },
}

pub(crate) fn open(path: &Path) -> Result<Source, Problem> {
    let failure = Rc::new(Cell::new(None));
    let (mut head, mut input) = peek(File::open(path)?, &failure)?;
    if head.starts_with(b"\x1f\x8b") {
        (head, input) = peek(MultiGzDecoder::new(input), &failure)?;
    }
    let content = match head.as_slice() {
        [0xa1, 0xb2, 0xc3, 0xd4, ..]
        | [0xd4, 0xc3, 0xb2, 0xa1, ..]
        | [0xa1, 0xb2, 0x3c, 0x4d, ..]
        | [0x4d, 0x3c, 0xb2, 0xa1, ..] => Content::Pcap(input),
        [0x0a, 0x0d, 0x0d, 0x0a, ..] => Content::PcapNg(input),
        [b'P', b'K', 3, 4, ..] => return Err(Problem::Archive("ZIP")),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => return Err(Problem::Archive("Zstandard")),
        _ => text_content(&head, input)?,
    };
    Ok(Source { content, failure })
}

fn text_content(head: &[u8], input: Input) -> Result<Content, Problem> {
    let unmarked = match head {
        [1..=0x7f, 0, ..] => Some(UTF_16LE),
        [0, 1..=0x7f, ..] => Some(UTF_16BE),
        _ => None,
    };
    let decoder = DecodeReaderBytesBuilder::new()
        .encoding(unmarked)
        .utf8_passthru(true)
        .strip_bom(true)
        .build(input);
    let mut input: Input = BufReader::with_capacity(HEAD, Box::new(decoder));
    // A tool that saves a marked file again may add a second mark.
    if input.fill_buf()?.starts_with(b"\xef\xbb\xbf") {
        input.consume(3);
    }
    let head = text::decode_file(head);
    let declares_openapi = |line: &str| {
        let key = line.split_once(':').map(|(key, _)| key.trim_matches(['"', '\'']));
        matches!(key, Some("openapi" | "swagger"))
    };
    match head.trim_start().chars().next() {
        None => Err(Problem::Empty),
        Some('{') => Ok(Content::Json(input)),
        Some(_) if head.lines().any(declares_openapi) => Err(Problem::OpenApi),
        Some(_) => Ok(Content::Text { head, input }),
    }
}

/// The start of a stream, and the whole stream.
fn peek(
    inner: impl Read + 'static,
    failure: &Rc<Cell<Option<io::Error>>>,
) -> io::Result<(Vec<u8>, Input)> {
    let mut rest = UntilError { inner: Some(inner), failure: Rc::clone(failure) };
    let mut head = Vec::new();
    rest.by_ref().take(HEAD as u64).read_to_end(&mut head)?;
    if head.is_empty()
        && let Some(error) = failure.take()
    {
        return Err(error);
    }
    Ok((head.clone(), BufReader::with_capacity(HEAD, Box::new(Cursor::new(head).chain(rest)))))
}

/// Makes a broken stream, such as a cut-off gzip file, read like a short one.
struct UntilError<R> {
    inner: Option<R>,
    failure: Rc<Cell<Option<io::Error>>>,
}

impl<R: Read> Read for UntilError<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(inner) = &mut self.inner {
            match inner.read(buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => {
                    self.failure.set(Some(error));
                    self.inner = None;
                }
                read => return read,
            }
        }
        Ok(0)
    }
}
