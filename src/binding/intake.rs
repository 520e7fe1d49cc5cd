//! One body on its way in, as JavaScript sees it.

use std::sync::Arc;

use napi_derive::napi;
use parking_lot::Mutex;
use serde::Serialize;

use super::blocking_json;
use crate::error::{Result, StoreError};
use crate::intake::{self, Pool};

/// Hides what the intake yields, since a Node-API class cannot be generic.
trait AnyIntake: Send {
    fn write(&mut self, bytes: &[u8]) -> Option<usize>;
    fn end(self: Box<Self>, whole: bool) -> Result<serde_json::Value>;
}

impl<T: Serialize + Send + 'static> AnyIntake for intake::Intake<T> {
    fn write(&mut self, bytes: &[u8]) -> Option<usize> {
        intake::Intake::write(self, bytes)
    }

    fn end(self: Box<Self>, whole: bool) -> Result<serde_json::Value> {
        Ok(serde_json::json!(intake::Intake::end(*self, whole)?))
    }
}

#[napi]
pub struct Intake {
    inner: Mutex<Option<Box<dyn AnyIntake>>>,
    pool: Arc<Pool>,
}

impl<T: Serialize + Send + 'static> From<intake::Intake<T>> for Intake {
    fn from(inner: intake::Intake<T>) -> Self {
        Self { pool: inner.pool(), inner: Mutex::new(Some(Box::new(inner))) }
    }
}

#[napi]
impl Intake {
    /// Copies what fits and returns the count, or -1 once it takes no more.
    /// Synchronous, because awaiting a call for each chunk is slower than plain Node.
    #[napi(catch_unwind)]
    pub fn write(&self, bytes: &[u8]) -> i64 {
        self.inner.lock().as_mut().and_then(|inner| inner.write(bytes)).map_or(-1, |count| count as i64)
    }

    /// Resolves when `write` may have room again.
    #[napi(catch_unwind)]
    pub async fn room(&self) {
        self.pool.freed().await;
    }

    #[napi(catch_unwind)]
    pub async fn end(&self, whole: bool) -> napi::Result<String> {
        let inner = self.inner.lock().take();
        blocking_json(move || inner.ok_or(StoreError::NotFound("open upload"))?.end(whole)).await
    }
}
