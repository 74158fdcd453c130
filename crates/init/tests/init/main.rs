#![allow(clippy::unwrap_used)]

mod app;
mod documents;
mod logins;
mod offline;
mod wfc;

use std::fs;

use shakedown_config::Config;
use shakedown_init::{InitError, Options};
use shakedown_model::Login;
use tempfile::TempDir;

const PASSWORD: &str = "s3cret-Pass";

/// A project's folder, and what `init` last said in it.
struct Project {
    folder: TempDir,
    said: String,
}

impl Project {
    fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), said: String::new() }
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) -> String {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path.to_str().unwrap().to_owned()
    }

    /// In an environment where only `ALICE_PASSWORD` and `BOB_PASSWORD` are set.
    async fn init(&mut self, options: Options) -> Result<(), InitError> {
        let options = Options { path: self.folder.path().join("shakedown.toml"), ..options };
        let env = |name: &str| {
            matches!(name, "ALICE_PASSWORD" | "BOB_PASSWORD").then(|| PASSWORD.to_owned())
        };
        let mut said = String::new();
        let outcome =
            shakedown_init::init(options, &env, &mut |line| said += &format!("{line}\n")).await;
        assert!(
            !format!("{said}{:?}", outcome.as_ref().map_err(ToString::to_string))
                .contains(PASSWORD)
        );
        self.said = said;
        outcome
    }

    async fn succeed(&mut self, options: Options) {
        if let Err(error) = self.init(options).await {
            panic!("{error}\n{}", self.said);
        }
    }

    fn text(&self) -> String {
        let text = fs::read_to_string(self.folder.path().join("shakedown.toml")).unwrap();
        assert!(!text.contains(PASSWORD));
        text
    }

    /// With each variable's name as its value.
    fn config(&self) -> Config {
        let path = self.folder.path().join("shakedown.toml");
        shakedown_config::parse(&self.text(), &path, &|name| Some(name.to_owned())).unwrap()
    }

    fn login(&self) -> Login {
        self.config().target.access.login.unwrap()
    }

    #[track_caller]
    fn assert_said(&self, text: &str) {
        assert!(self.said.contains(text), "{}", self.said);
    }
}

fn at(target: &str) -> Options {
    Options { target: Some(target.to_owned()), ..Options::default() }
}

fn as_alice(target: &str) -> Options {
    Options { users: vec![("alice".into(), None)], ..at(target) }
}
