//! Uploads that arrive in one go: a single file, or a batch of them.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use super::{Card, Destination, FolderManifest, Store, space};
use crate::error::{Doing, Result, StoreError};
use crate::intake::{Encoding, Intake, Sealed, Staged, Temp, is_small, multipart};
use crate::{disk, names};

pub struct BatchRequest {
    pub content_type: String,
    pub encoding: Encoding,
    pub length: Option<u64>,
    /// With a session as the destination: store the batch as one folder of this name.
    pub folder: Option<String>,
}

impl Store {
    /// For a small body it writes nothing before it returns, so that an event loop may call it.
    pub fn receive(self: &Arc<Self>, to: Destination, name: String, length: Option<u64>) -> Result<Intake<Vec<Card>>> {
        to.name_check()(&name)?;
        space::require(&self.dir, length.unwrap_or(0))?;
        let early = if is_small(length) { None } else { Some(self.stage(length)?) };
        let store = Arc::clone(self);
        Intake::start(0, length, move |mut body| {
            let mut staged = early.map_or_else(|| store.stage(length), Ok)?;
            staged.pour(&mut body, length, |_, _| Ok(()))?;
            body.require_whole()?;
            staged.trim()?;
            store.commit(vec![staged.seal(name)], &to, None)
        })
    }

    pub fn receive_batch(self: &Arc<Self>, to: Destination, request: BatchRequest) -> Result<Intake<Vec<Card>>> {
        let boundary = multipart::boundary(&request.content_type)?;
        request.folder.as_deref().map_or(Ok(()), names::check)?;
        space::require(&self.dir, request.length.unwrap_or(0))?;
        let check_name = if request.folder.is_some() { names::check_path } else { to.name_check() };
        let store = Arc::clone(self);
        Intake::start(0, request.length, move |mut body| {
            let files = multipart::stage_all(&store.dir, &mut body, boundary, request.encoding, check_name)?;
            match (&to, request.folder) {
                (Destination::Session(session), Some(name)) => store.commit_as_folder(files, session, &name),
                _ => store.commit(files, &to, None),
            }
        })
    }

    /// Copies files of this machine, each under its own name. All are stored, or none.
    pub fn add_files(&self, to: &Destination, paths: &[impl AsRef<Path>]) -> Result<Vec<Card>> {
        let mut buffer = vec![0; 256 << 10];
        let mut stage = |path: &Path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            names::check(&name)?;
            let mut file = File::open(path).doing("open", path)?;
            let inspect = |file: &File| file.metadata().doing("inspect", path);
            let before = inspect(&file)?;
            let mut staged = self.stage(Some(before.len()))?;
            while let count @ 1.. = file.read(&mut buffer).doing("read", path)? {
                staged.append(&buffer[..count])?;
            }
            if disk::stamp(&inspect(&file)?) != disk::stamp(&before) {
                return Err(StoreError::FileChanged(path.into()));
            }
            Ok(staged.seal(name))
        };
        self.commit(paths.iter().map(|path| stage(path.as_ref())).collect::<Result<_>>()?, to, None)
    }

    fn stage(&self, length: Option<u64>) -> Result<Staged> {
        let staged = Staged::create(Temp::new(&self.dir))?;
        space::reserve(&self.dir, &staged, length.unwrap_or(0)).map(|()| staged)
    }

    fn commit_as_folder(&self, files: Vec<Sealed>, session: &str, name: &str) -> Result<Vec<Card>> {
        let id = self.begin_folder(session, name, 0, None)?.id;
        let manifest = FolderManifest { file_count: files.len() as u64, ..FolderManifest::default() };
        let added = self.commit(files, &Destination::Folder(id.clone()), None);
        let card = added.and_then(|_| self.commit_folder(&id, &manifest));
        self.abort_upload(&id).unwrap_or_else(crate::warn);
        Ok(vec![card?])
    }
}
