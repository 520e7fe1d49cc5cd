//! The store, as JavaScript sees it. Each method is documented on `store::Store`.

use std::sync::Arc;

use napi::Env;
use napi_derive::napi;
use serde::Serialize;

use super::intake::Intake;
use super::promise::{Promise, blocking, coded, json, later};
use super::{now, parse};
use crate::error::Result;
use crate::intake::{Encoding, is_small};
use crate::store::{self, BatchRequest};

/// A card or a `receipt` in `session`, a place in the folder upload `into`, or with neither, the store alone.
#[napi(object)]
pub struct Destination {
    pub session: Option<String>,
    pub into: Option<String>,
    pub receipt: Option<bool>,
}

impl From<Destination> for store::Destination {
    fn from(to: Destination) -> Self {
        match (to.into, to.session) {
            (Some(folder), _) => Self::Folder(folder),
            (None, Some(session)) if to.receipt == Some(true) => Self::Receipt(session),
            (None, Some(session)) => Self::Session(session),
            (None, None) => Self::Nobody,
        }
    }
}

#[napi(object)]
pub struct Batch {
    pub content_type: String,
    pub percent_encoded: bool,
    pub length: Option<i64>,
    pub folder: Option<String>,
}

fn bytes(count: i64) -> u64 {
    count.max(0).unsigned_abs()
}

#[napi]
pub struct Store(Arc<store::Store>);

impl Store {
    fn call<T: Serialize>(&self, env: Env, work: impl FnOnce(&store::Store) -> Result<T> + Send + 'static) -> Promise {
        let store = Arc::clone(&self.0);
        blocking(env, move || json(work(&store)?))
    }
}

#[napi]
impl Store {
    #[napi(catch_unwind)]
    pub fn open(env: Env, dir: String) -> Promise {
        blocking(env, move || store::Store::open(dir.as_ref(), Box::new(now)).map(Self))
    }

    #[napi(catch_unwind)]
    pub fn exists(dir: String) -> bool {
        store::Store::exists(dir.as_ref())
    }

    #[napi(catch_unwind)]
    pub fn receive(&self, env: Env, to: Destination, name: String, length: Option<i64>) -> Promise {
        let (store, length) = (Arc::clone(&self.0), length.map(bytes));
        let start = move || store.receive(to.into(), name, length).map(Intake::from);
        // The trip to a thread and back would be a tenth of a small upload's time.
        if is_small(length) { later(env, |settle| settle(start())) } else { blocking(env, start) }
    }

    #[napi(catch_unwind)]
    pub fn receive_batch(&self, env: Env, to: Destination, batch: Batch) -> Promise {
        let store = Arc::clone(&self.0);
        let Batch { content_type, percent_encoded, length, folder } = batch;
        let encoding = if percent_encoded { Encoding::Percent } else { Encoding::Form };
        let request = BatchRequest { content_type, encoding, length: length.map(bytes), folder };
        blocking(env, move || store.receive_batch(to.into(), request).map(Intake::from))
    }

    #[napi(catch_unwind)]
    pub fn add_files(&self, env: Env, to: Destination, paths: Vec<String>) -> Promise {
        self.call(env, move |store| store.add_files(&to.into(), &paths))
    }

    #[napi(catch_unwind)]
    pub fn resume(&self, env: Env, id: String, offset: i64, length: Option<i64>, count: Option<i64>) -> Promise {
        let store = Arc::clone(&self.0);
        blocking(env, move || store.resume(&id, bytes(offset), length.map(bytes), count.map(bytes)).map(Intake::from))
    }

    #[napi(catch_unwind)]
    pub fn begin_upload(
        &self,
        env: Env,
        to: Destination,
        name: String,
        length: Option<i64>,
        metadata: Option<String>,
        id: Option<String>,
    ) -> Promise {
        self.call(env, move |store| store.begin_upload(to.into(), name, length.map(bytes), metadata, id))
    }

    #[napi(catch_unwind)]
    pub fn commit_folder(&self, env: Env, id: String, manifest_json: String) -> Promise {
        self.call(env, move |store| store.commit_folder(&id, &parse(&manifest_json)?))
    }

    #[napi(catch_unwind)]
    pub fn drop_members(&self, env: Env, id: String, paths_json: String) -> Promise {
        self.call(env, move |store| store.drop_members(&id, &parse::<Vec<_>>(&paths_json)?))
    }

    #[napi(catch_unwind)]
    pub fn close(&self, env: Env) -> Promise {
        self.call(env, store::Store::close)
    }

    /// Synchronous: every request asks, and its three `stat` calls take less than a trip to another thread.
    #[napi(catch_unwind)]
    pub fn is_detached(&self) -> bool {
        self.0.is_detached()
    }

    #[napi(catch_unwind)]
    pub fn upload(&self, env: Env, id: String) -> Promise {
        self.call(env, move |store| store.upload(&id))
    }

    #[napi(catch_unwind)]
    pub fn uploads(&self, env: Env, session: String) -> Promise {
        self.call(env, move |store| store.uploads(&session))
    }

    #[napi(catch_unwind)]
    pub fn abort_upload(&self, env: Env, id: String) -> Promise {
        self.call(env, move |store| store.abort_upload(&id))
    }

    #[napi(catch_unwind)]
    pub fn begin_folder(&self, env: Env, session: String, name: String, size: i64, id: Option<String>) -> Promise {
        self.call(env, move |store| store.begin_folder(&session, &name, bytes(size), id))
    }

    #[napi(catch_unwind)]
    pub fn members(&self, env: Env, id: String) -> Promise {
        self.call(env, move |store| store.members(&id))
    }

    #[napi(catch_unwind)]
    pub fn has_size(&self, env: Env, size: i64) -> Promise {
        self.call(env, move |store| store.has_size(bytes(size)))
    }

    #[napi(catch_unwind)]
    pub fn add_known(&self, env: Env, to: Destination, name: String, sha256: String, size: i64) -> Promise {
        self.call(env, move |store| store.add_known(&to.into(), &name, &sha256, bytes(size)))
    }

    #[napi(catch_unwind)]
    pub fn cards(&self, env: Env, session: String) -> Promise {
        self.call(env, move |store| store.cards(&session))
    }

    #[napi(catch_unwind)]
    pub fn remove(&self, env: Env, session: String, id: String) -> Promise {
        self.call(env, move |store| store.remove(&session, &id))
    }

    #[napi(catch_unwind)]
    pub fn remove_all(&self, env: Env, session: String) -> Promise {
        self.call(env, move |store| store.remove_all(&session))
    }

    #[napi(catch_unwind)]
    pub fn delete(&self, env: Env, session: String, id: String) -> Promise {
        self.call(env, move |store| store.delete(&session, &id))
    }

    #[napi(catch_unwind)]
    pub fn take_back(&self, env: Env, session: String, id: String) -> Promise {
        self.call(env, move |store| store.take_back(&session, &id))
    }

    #[napi(catch_unwind)]
    pub fn move_session(&self, env: Env, from: String, to: String) -> Promise {
        self.call(env, move |store| store.move_session(&from, &to))
    }

    #[napi(catch_unwind)]
    pub fn hold(&self, env: Env, session: String, message: String, receipts: Vec<String>) -> Promise {
        self.call(env, move |store| store.hold(&session, &message, &receipts))
    }

    #[napi(catch_unwind)]
    pub fn attachments(&self, env: Env, session: String, message: String) -> Promise {
        self.call(env, move |store| store.attachments(&session, &message))
    }

    #[napi(catch_unwind)]
    pub fn attach_list(&self, env: Env, message: String, text: String) -> Promise {
        self.call(env, move |store| store.attach_list(&message, &text))
    }

    #[napi(catch_unwind)]
    pub fn release(&self, env: Env, message: String) -> Promise {
        self.call(env, move |store| store.release(&message))
    }

    #[napi(catch_unwind)]
    pub fn release_others(&self, env: Env, session: String, waiting: Vec<String>) -> Promise {
        self.call(env, move |store| store.release_others(&session, &waiting))
    }

    #[napi(catch_unwind)]
    pub fn mark_messaged(&self, env: Env, session: String) -> Promise {
        self.call(env, move |store| store.mark_messaged(&session))
    }

    #[napi(catch_unwind)]
    pub fn set_archived(&self, env: Env, sessions: Vec<String>) -> Promise {
        self.call(env, move |store| store.set_archived(&sessions))
    }

    #[napi(catch_unwind)]
    pub fn sweep(&self, env: Env, ttl_ms: i64) -> Promise {
        self.call(env, move |store| store.sweep(ttl_ms))
    }

    #[napi(catch_unwind)]
    pub fn files(&self, env: Env, search: String, before: Option<i64>, limit: u32) -> Promise {
        self.call(env, move |store| store.files(&search, before, limit))
    }

    #[napi(catch_unwind)]
    pub fn file(&self, env: Env, id: i64) -> Promise {
        self.call(env, move |store| store.file(id))
    }

    #[napi(catch_unwind)]
    pub fn attach(&self, env: Env, session: String, id: i64) -> Promise {
        self.call(env, move |store| store.attach(&session, id))
    }

    #[napi(catch_unwind)]
    pub fn delete_files(&self, env: Env, ids_json: String, close_cards: bool) -> Promise {
        self.call(env, move |store| store.delete_files(&parse::<Vec<_>>(&ids_json)?, close_cards))
    }

    #[napi(catch_unwind)]
    pub fn rehash(&self, env: Env, id: i64) -> Promise {
        self.call(env, move |store| store.rehash(id))
    }

    #[napi(catch_unwind)]
    pub fn image(&self, env: Env, id: i64, limits_json: String) -> Promise {
        self.call(env, move |store| store.image(id, parse(&limits_json)?))
    }

    /// Synchronous, as dsh's own `fileUploads.resolve` is. It reads one row by its key.
    #[napi(catch_unwind)]
    pub fn receipt(&self, session: String, id: String) -> napi::Result<String> {
        self.0.receipt(&session, &id).and_then(json).map_err(coded)
    }

    #[napi(catch_unwind)]
    pub fn retire_receipts(&self, env: Env, session: String, ids: Vec<String>) -> Promise {
        self.call(env, move |store| store.retire_receipts(&session, &ids))
    }

    #[napi(catch_unwind)]
    pub fn attach_receipt(&self, env: Env, session: String, id: String) -> Promise {
        self.call(env, move |store| store.attach_receipt(&session, &id))
    }
}
