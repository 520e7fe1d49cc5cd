//! The size of the eraser's commits. A child of `store::erasing`, since that is private.

use super::*;

#[test]
fn commits_grow_until_another_writer_waits() {
    let dir = tempfile::tempdir().unwrap();
    let store = Store::open(dir.path(), Box::new(|| 1)).unwrap();
    // The index is published on a thread that writes too.
    store.publisher.stop(&store).unwrap();
    let ids: Vec<_> = (0..5000).collect();
    let sizes = thread::scope(|scope| {
        let mut eraser = Eraser { store: &store, scope, count: MIN_COUNT };
        let commit = |awaited_from| {
            eraser
                .commit(&ids, |_, id| {
                    if Some(id) == awaited_from {
                        scope.spawn(|| store.mark_messaged("s").unwrap());
                        while !store.db.is_awaited() {
                            thread::yield_now();
                        }
                    }
                    Ok(None)
                })
                .unwrap()
        };
        [None, None, None, Some(599), Some(0)].map(commit)
    });
    assert_eq!(sizes, [500, 750, 1125, 600, 500]);
}
