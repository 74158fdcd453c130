//! Crawls a web app as each of its users.
