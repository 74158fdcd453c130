//! The only request that the portal ever makes: a GET to a port of 127.0.0.1.

use std::net::Ipv4Addr;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use url::{Position, Url};

/// Whether the address is on loopback and answers.
pub async fn visit(address: &str) -> bool {
    let exchange = async {
        let url = Url::parse(address).ok().filter(|url| url.host_str() == Some("127.0.0.1"))?;
        let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, url.port()?)).await.ok()?;
        let target = &url[Position::BeforePath..Position::AfterQuery];
        let head = format!("GET {target} HTTP/1.1\r\nhost: 127.0.0.1\r\nconnection: close\r\n\r\n");
        stream.write_all(head.as_bytes()).await.ok()?;
        stream.read_u8().await.ok()
    };
    matches!(tokio::time::timeout(Duration::from_secs(2), exchange).await, Ok(Some(_)))
}
