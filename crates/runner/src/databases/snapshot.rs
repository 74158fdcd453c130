//! The file that holds a database's rows while a run may change them. One that is there at the start was left by a
//! run that was killed.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use shakedown_database::State;
use shakedown_model::database::Database;
use tempfile::NamedTempFile;

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    database: Database,
    state: State,
}

pub struct Snapshot {
    pub file: PathBuf,
    /// Two runs would undo each other's scenarios.
    _lock: File,
}

impl Snapshot {
    pub fn claim(folder: &Path, database: &Database) -> Result<Self, String> {
        let Database { engine, address, name, .. } = database;
        let identity =
            format!("{} {}/{name}", engine.name(), address.replace("localhost", "127.0.0.1"));
        let file =
            folder.join(format!("{:016x}.json", xxhash_rust::xxh3::xxh3_64(identity.as_bytes())));
        let lock =
            fs::create_dir_all(folder).and_then(|()| File::create(file.with_extension("lock")));
        let lock = lock.map_err(|cause| unwritable(folder, &cause))?;
        match lock.try_lock() {
            Err(fs::TryLockError::WouldBlock) => {
                Err("another run is using it; wait for that to end".into())
            }
            _ => Ok(Self { file, _lock: lock }),
        }
    }

    pub fn exists(&self) -> bool {
        self.file.exists()
    }

    pub fn read(&self) -> Result<State, String> {
        let unusable = |cause: &dyn std::fmt::Display| {
            format!(
                "its snapshot {} cannot be read ({cause}); `--snapshot discard` deletes it",
                self.file.display()
            )
        };
        let bytes = fs::read(&self.file).map_err(|cause| unusable(&cause))?;
        match serde_json::from_slice(&bytes).map_err(|cause| unusable(&cause))? {
            Stored { format: FORMAT, state, .. } => Ok(state),
            _ => Err(unusable(&"a later Shakedown wrote it")),
        }
    }

    /// Whole or not at all, and for the user's eyes only.
    pub fn write(&self, database: &Database, state: &State) -> Result<(), String> {
        let stored = Stored { format: FORMAT, database: database.clone(), state: state.clone() };
        let write = || -> io::Result<()> {
            let draft = NamedTempFile::new_in(self.file.parent().unwrap_or(&self.file))?;
            let mut writer = BufWriter::new(draft.as_file());
            serde_json::to_writer(&mut writer, &stored)?;
            writer.flush()?;
            drop(writer);
            draft.as_file().sync_all()?;
            draft.persist(&self.file)?;
            Ok(())
        };
        write().map_err(|cause| unwritable(&self.file, &cause))
    }

    pub fn delete(&self) {
        // The next run asks about a file that stays.
        let _ = fs::remove_file(&self.file);
    }
}

fn unwritable(path: &Path, cause: &io::Error) -> String {
    format!(
        "its snapshot cannot be written to {} ({cause}); name another folder in XDG_CACHE_HOME",
        path.display()
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_run_has_a_snapshot_at_a_time_and_a_broken_one_is_kept() {
        let (folder, database) = (tempfile::tempdir().unwrap(), Database::default());
        let snapshot = Snapshot::claim(folder.path(), &database).unwrap();
        assert!(
            Snapshot::claim(folder.path(), &database).is_err_and(|why| why.contains("another run"))
        );
        snapshot.write(&database, &State::default()).unwrap();
        assert!(snapshot.read().is_ok());
        fs::write(&snapshot.file, "{\"format\": 1, \"data").unwrap();
        assert!(snapshot.read().unwrap_err().contains("--snapshot discard") && snapshot.exists());
    }
}
