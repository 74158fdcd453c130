//! Mock servers, recording proxies, a local certificate authority and the callback listener.
