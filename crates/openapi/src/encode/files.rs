//! The smallest valid files of the types that servers inspect, carrying a text where decoders skip it.

use std::fmt::Write;

use serde_json::Value;
use shakedown_model::media;
use shakedown_model::request::PartData;

use super::xml;

/// A file of the media type that holds a string; `None` if the type is not one made here.
pub(super) fn wrap(media_type: &str, value: &Value) -> Option<PartData> {
    let text = value.as_str()?;
    let content = text.as_bytes();
    Some(PartData::Binary(match media::essence(media_type).as_str() {
        "image/png" => png(content),
        "image/jpeg" | "image/jpg" | "image/pjpeg" => jpeg(content),
        "image/gif" => gif(content),
        "image/bmp" => bmp(content),
        "image/webp" => webp(content),
        "image/tiff" => tiff(content),
        "image/svg+xml" => return Some(PartData::Text(svg(text))),
        "application/pdf" => return Some(PartData::Text(pdf(text))),
        _ => return None,
    }))
}

/// A file name for the `index`th upload of a field.
pub(super) fn name(field: &str, index: usize, media_type: &str) -> String {
    let essence = media::essence(media_type);
    let subtype = essence.rsplit('/').next().unwrap_or_default();
    let extension = match subtype.trim_start_matches("x-") {
        "plain" => "txt",
        "jpeg" | "pjpeg" => "jpg",
        "svg+xml" => "svg",
        "mpeg" if essence.starts_with("audio/") => "mp3",
        "gzip" => "gz",
        "markdown" => "md",
        other if other.ends_with("+json") => "json",
        other if other.ends_with("+xml") => "xml",
        short if short.len() <= 4 && short.chars().all(char::is_alphanumeric) => short,
        _ => "bin",
    };
    let stem: String = field.chars().filter(char::is_ascii_alphanumeric).take(40).collect();
    let stem = if stem.is_empty() { "file" } else { &stem };
    if index == 0 {
        format!("{stem}.{extension}")
    } else {
        format!("{stem}{}.{extension}", index + 1)
    }
}

fn length(bytes: usize) -> u32 {
    u32::try_from(bytes).unwrap_or(u32::MAX)
}

fn png(content: &[u8]) -> Vec<u8> {
    let chunks: [(&[u8], &[u8]); 4] = [
        // 1 by 1, 8 bits of grey.
        (b"IHDR", &[0, 0, 0, 1, 0, 0, 0, 1, 8, 0, 0, 0, 0]),
        // Lower case in the first two letters marks a chunk as optional and private.
        (b"noTe", content),
        // A stored zlib block with the row's filter and its one black pixel.
        (b"IDAT", &[0x78, 1, 1, 2, 0, 0xfd, 0xff, 0, 0, 0, 2, 0, 1]),
        (b"IEND", &[]),
    ];
    let mut file = b"\x89PNG\r\n\x1a\n".to_vec();
    for (name, data) in chunks {
        let mut crc = flate2::Crc::new();
        crc.update(name);
        crc.update(data);
        file.extend(
            [&length(data.len()).to_be_bytes(), name, data, &crc.sum().to_be_bytes()].concat(),
        );
    }
    file
}

fn jpeg(content: &[u8]) -> Vec<u8> {
    let mut file = vec![0xff, 0xd8];
    let mut segment = |marker: u8, data: &[u8]| {
        file.extend([&[0xff, marker], &length(data.len() + 2).to_be_bytes()[2..], data].concat());
    };
    segment(0xe0, b"JFIF\0\x01\x01\0\0\x01\0\x01\0\0");
    content.chunks(0xfff0).for_each(|comment| segment(0xfe, comment));
    segment(0xdb, &[&[0][..], &[1; 64]].concat());
    // 1 by 1, one component.
    segment(0xc0, &[8, 0, 1, 0, 1, 1, 1, 0x11, 0]);
    // The DC and AC tables each have the one code `0`: no difference, and end of block.
    for table in [0x00, 0x10] {
        segment(0xc4, &[&[table, 1][..], &[0; 16]].concat());
    }
    segment(0xda, &[1, 1, 0, 0, 63, 0]);
    file.extend([0b0011_1111, 0xff, 0xd9]);
    file
}

fn gif(content: &[u8]) -> Vec<u8> {
    // 1 by 1 with two colours, then the start of a comment.
    let mut file = b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff\x21\xfe".to_vec();
    for block in content.chunks(255) {
        file.push(block.len() as u8);
        file.extend(block);
    }
    file.extend(b"\0\x2c\0\0\0\0\x01\0\x01\0\0\x02\x02\x44\x01\0\x3b");
    file
}

fn bmp(content: &[u8]) -> Vec<u8> {
    // Both headers, for 1 by 1 in one plane of 24 bits, and the padded pixel.
    let words = [length(58 + content.len()), 0, 54, 40, 1, 1, 1 | 24 << 16, 0, 4, 0, 0, 0, 0, 0];
    [b"BM", words.map(u32::to_le_bytes).as_flattened(), content].concat()
}

fn webp(content: &[u8]) -> Vec<u8> {
    // A lossless 1 by 1 image whose five codes have one symbol each, then a chunk that decoders skip.
    let image = b"WEBPVP8L\x08\0\0\0\x2f\0\0\0\0\x88\x88\x08NOTE";
    let padding = &[0][..content.len() % 2];
    let body = [image, &length(content.len()).to_le_bytes()[..], content, padding].concat();
    [b"RIFF", &length(body.len()).to_le_bytes()[..], &body].concat()
}

fn tiff(content: &[u8]) -> Vec<u8> {
    // Width, height, bits, no compression, grey, the pixel's offset, rows and bytes of the strip.
    let tags = [(256, 1), (257, 1), (258, 8), (259, 1), (262, 1), (273, 110), (278, 1), (279, 1)];
    let mut file = b"II*\0\x08\0\0\0\x08\0".to_vec();
    for (tag, value) in tags {
        file.extend([tag, 3, 1, 0, value, 0].map(u16::to_le_bytes).as_flattened());
    }
    [&file[..], &[0; 5], content].concat()
}

fn svg(text: &str) -> String {
    let mut file =
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="1" height="1"><desc>"#.to_owned();
    xml::escape(text, &mut file);
    file + "</desc></svg>"
}

fn pdf(text: &str) -> String {
    let title = text.replace('\\', "\\\\").replace('(', "\\(").replace(')', "\\)");
    let objects = [
        "/Type /Catalog /Pages 2 0 R",
        "/Type /Pages /Kids [3 0 R] /Count 1",
        "/Type /Page /Parent 2 0 R /MediaBox [0 0 72 72] /Resources << >>",
        &format!("/Title ({title})"),
    ];
    let mut file = "%PDF-1.4\n".to_owned();
    let mut table = "xref\n0 5\n0000000000 65535 f \n".to_owned();
    for (number, object) in (1..).zip(objects) {
        let _ = writeln!(table, "{:010} 00000 n ", file.len());
        let _ = writeln!(file, "{number} 0 obj\n<< {object} >>\nendobj");
    }
    let start = file.len();
    format!(
        "{file}{table}trailer\n<< /Size 5 /Root 1 0 R /Info 4 0 R >>\nstartxref\n{start}\n%%EOF\n"
    )
}
