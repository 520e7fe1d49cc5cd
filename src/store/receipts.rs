//! Receipts: cards that the user does not see. Another plugin stages them, and a message that it sends takes them.

use super::cards::SELECT;
use super::copies::Copy;
use super::database::{Query, Tx};
use super::uploads::IDLE_MS;
use super::{Card, Destination, Store, space};
use crate::error::{Result, StoreError};

impl Store {
    /// `None` for an unknown receipt, or another session's.
    pub fn receipt(&self, session: &str, id: &str) -> Result<Option<Card>> {
        let sql = format!("{SELECT} WHERE cards.id = ? AND session = ? AND receipt_at IS NOT NULL");
        self.db.read(|db| db.one(&sql, [id, session], |row| self.card_from(row)))
    }

    pub fn retire_receipts(&self, session: &str, ids: &[String]) -> Result<()> {
        self.db.write(|tx| ids.iter().try_for_each(|id| self.retire(tx, session, id).map(drop)))
    }

    /// Trades a receipt for a card.
    pub fn attach_receipt(&self, session: &str, id: &str) -> Result<Card> {
        self.db.write(|tx| {
            let (copy, name) = self.retire(tx, session, id)?.ok_or(StoreError::NotFound("receipt"))?;
            self.open_card(tx, &Destination::Session(session.into()), copy, &name, None, true)
        })
    }

    pub(super) fn drop_idle_receipts(&self, now: i64) -> Result<()> {
        const IDLE: &str = "FROM cards WHERE receipt_at < ? AND message IS NULL";
        if !self.db.read(|db| db.any(&format!("SELECT 1 {IDLE}"), [now - IDLE_MS]))? {
            return Ok(());
        }
        space::adjust_ballast(&self.dir);
        self.db.write(|tx| {
            tx.run(&format!("UPDATE copies SET parked = 0 WHERE id IN (SELECT copy {IDLE})"), [now - IDLE_MS])?;
            tx.run(&format!("DELETE {IDLE}"), [now - IDLE_MS]).map(drop)
        })
    }

    /// Counts as a use of the file. Gives the receipt's copy and name.
    fn retire(&self, tx: &Tx, session: &str, id: &str) -> Result<Option<(i64, String)>> {
        let sql = "DELETE FROM cards WHERE id = ? AND session = ? AND receipt_at IS NOT NULL RETURNING copy, name";
        let found: Option<(i64, String)> = tx.one(sql, [id, session], |row| row.try_into())?;
        found.iter().try_for_each(|(copy, _)| Copy::confirm(tx, *copy, self.now()))?;
        Ok(found)
    }
}
