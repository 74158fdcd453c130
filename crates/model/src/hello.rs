//! The start of a TLS handshake that offers only broken ciphers. No TLS library of today would send it.

/// Without encryption, without authentication, or with export-grade keys, RC4, DES or triple DES.
const WEAK_CIPHERS: [(u16, &str); 22] = [
    (0x0001, "RSA_WITH_NULL_MD5"),
    (0x0002, "RSA_WITH_NULL_SHA"),
    (0x0003, "RSA_EXPORT_WITH_RC4_40_MD5"),
    (0x0004, "RSA_WITH_RC4_128_MD5"),
    (0x0005, "RSA_WITH_RC4_128_SHA"),
    (0x0008, "RSA_EXPORT_WITH_DES40_CBC_SHA"),
    (0x0009, "RSA_WITH_DES_CBC_SHA"),
    (0x000a, "RSA_WITH_3DES_EDE_CBC_SHA"),
    (0x0014, "DHE_RSA_EXPORT_WITH_DES40_CBC_SHA"),
    (0x0015, "DHE_RSA_WITH_DES_CBC_SHA"),
    (0x0016, "DHE_RSA_WITH_3DES_EDE_CBC_SHA"),
    (0x0018, "DH_anon_WITH_RC4_128_MD5"),
    (0x0034, "DH_anon_WITH_AES_128_CBC_SHA"),
    (0x003b, "RSA_WITH_NULL_SHA256"),
    (0x00a6, "DH_anon_WITH_AES_128_GCM_SHA256"),
    (0xc006, "ECDHE_ECDSA_WITH_NULL_SHA"),
    (0xc007, "ECDHE_ECDSA_WITH_RC4_128_SHA"),
    (0xc008, "ECDHE_ECDSA_WITH_3DES_EDE_CBC_SHA"),
    (0xc010, "ECDHE_RSA_WITH_NULL_SHA"),
    (0xc011, "ECDHE_RSA_WITH_RC4_128_SHA"),
    (0xc012, "ECDHE_RSA_WITH_3DES_EDE_CBC_SHA"),
    (0xc018, "ECDH_anon_WITH_AES_128_CBC_SHA"),
];
const HANDSHAKE: u8 = 22;
const CLIENT_HELLO: u8 = 1;
const SERVER_HELLO: u8 = 2;
/// Where a ServerHello's record gives the length of the session id, which the cipher follows.
const SESSION_ID: usize = 43;

fn with_length(bytes: &[u8]) -> Vec<u8> {
    [&u16::try_from(bytes.len()).unwrap_or(u16::MAX).to_be_bytes(), bytes].concat()
}

/// A record with a ClientHello for TLS 1.2 or older.
pub fn offer(server_name: Option<&str>) -> Vec<u8> {
    let extension = |kind: u8, data: &[u8]| [vec![0, kind], with_length(data)].concat();
    let name = server_name.map(|name| [vec![0], with_length(name.as_bytes())].concat());
    let (curves, signatures) = ([0, 29, 0, 23, 0, 24], [4, 1, 4, 3, 5, 1, 5, 3, 8, 4, 2, 1, 2, 3]);
    let extensions = [
        name.map(|name| extension(0, &with_length(&name))).unwrap_or_default(),
        extension(10, &with_length(&curves)),
        extension(11, &[1, 0]),
        extension(13, &with_length(&signatures)),
    ];
    let ciphers: Vec<u8> = WEAK_CIPHERS.iter().flat_map(|(id, _)| id.to_be_bytes()).collect();
    let (version, random, no_session, no_compression) = ([3, 3], [7; 32], [0], [1, 0]);
    let (ciphers, extensions) = (with_length(&ciphers), with_length(&extensions.concat()));
    let hello = [&version[..], &random, &no_session, &ciphers, &no_compression, &extensions];
    let message = [vec![CLIENT_HELLO, 0], with_length(&hello.concat())].concat();
    [vec![HANDSHAKE, 3, 1], with_length(&message)].concat()
}

/// Whether more of the server's reply is needed to tell what it chose.
pub fn is_partial(reply: &[u8]) -> bool {
    reply.first().is_none_or(|kind| *kind == HANDSHAKE) && cipher_in(reply).is_none()
}

/// The weak cipher that the server's reply agrees to.
pub fn chosen(reply: &[u8]) -> Option<&'static str> {
    let is_hello = reply.first() == Some(&HANDSHAKE) && reply.get(5) == Some(&SERVER_HELLO);
    let cipher = cipher_in(reply).filter(|_| is_hello)?;
    WEAK_CIPHERS.iter().find(|(id, _)| *id == cipher).map(|(_, name)| *name)
}

fn cipher_in(reply: &[u8]) -> Option<u16> {
    let at = SESSION_ID + 1 + usize::from(*reply.get(SESSION_ID)?);
    Some(u16::from_be_bytes([*reply.get(at)?, *reply.get(at + 1)?]))
}
