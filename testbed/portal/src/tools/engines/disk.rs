//! A made-up disk.

const FILES: [(&str, &str); 4] = [
    ("/etc/passwd", "root:x:0:0:made up:/root:/bin/false\nportal:x:900:900::/srv:/bin/false\n"),
    ("/srv/manuals/printer.txt", "Open tray two and pull the green lever.\n"),
    ("/srv/manuals/scanner.txt", "Lay the page face down against the left edge.\n"),
    ("/srv/help/wifi.php", "The guest network is called Harbour."),
];

/// The file that a name leads to from a folder.
pub fn read(folder: &str, name: &str) -> Option<&'static str> {
    let start = if name.starts_with('/') { "" } else { folder };
    let mut parts = Vec::new();
    for part in start.split('/').chain(name.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    let path = format!("/{}", parts.join("/"));
    FILES.iter().find(|(own, _)| *own == path).map(|(_, content)| *content)
}
