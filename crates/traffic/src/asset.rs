//! Tells a page's static files from the calls that are worth testing.

use shakedown_model::Response;
use shakedown_model::recording::Recorded;

const EXTENSIONS: [&str; 32] = [
    "apng",
    "avif",
    "bmp",
    "cjs",
    "css",
    "eot",
    "flac",
    "gif",
    "ico",
    "jpeg",
    "jpg",
    "js",
    "m3u8",
    "m4a",
    "m4s",
    "map",
    "mjs",
    "mov",
    "mp3",
    "mp4",
    "ogg",
    "otf",
    "png",
    "svg",
    "ttf",
    "wasm",
    "wav",
    "webm",
    "webmanifest",
    "webp",
    "woff",
    "woff2",
];

/// The values of `Sec-Fetch-Dest` with which a browser loads what a page embeds.
const DESTINATIONS: [&str; 8] =
    ["audio", "font", "image", "manifest", "script", "style", "track", "video"];

/// Whether this fetches an image, font, script, style, source map or media file. A request that writes is
/// never one, nor is a call such as `/files/a.png` or `/packages/chart.js` that is answered with data.
pub fn is_asset(recorded: &Recorded) -> bool {
    let request = &recorded.request;
    if !matches!(request.method.as_str(), "GET" | "HEAD") {
        return false;
    }
    let file = request.path.rsplit('/').next().unwrap_or_default();
    let file = file.split(';').next().unwrap_or_default().to_ascii_lowercase();
    let extension = file.rsplit_once('.').map_or("", |(_, extension)| extension);
    let media_type = recorded.response.as_ref().and_then(Response::media_type).unwrap_or_default();
    if media_type.ends_with("json") {
        return matches!(extension, "map" | "webmanifest") || file == "favicon.ico";
    }
    let embedded = request.headers.iter().any(|header| {
        header.name.eq_ignore_ascii_case("sec-fetch-dest")
            && DESTINATIONS.contains(&header.value.as_str())
    });
    embedded
        || EXTENSIONS.contains(&extension)
        || ["image/", "font/", "audio/", "video/", "application/font", "application/x-font"]
            .iter()
            .any(|start| media_type.starts_with(start))
        || ["javascript", "ecmascript", "/css", "/wasm", "fontobject"]
            .iter()
            .any(|end| media_type.ends_with(end))
}
