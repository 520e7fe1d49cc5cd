use super::*;

fn receipt(home: &Home, name: &str, text: &str) -> Card {
    home.try_add(Destination::Receipt("s".into()), name, text.as_bytes()).unwrap().remove(0)
}

#[test]
fn keeps_the_totals_through_every_change() {
    let home = Home::new();
    let totals = || home.store.files("", None, 1).map(|page| (page.count, page.bytes)).unwrap();
    let [first, second] = ["12345", "123"].map(|text| home.add("s", "a.txt", text));
    home.add("s", "twin.txt", "123");
    assert_eq!(totals(), (2, 8));
    crate::disk::remove(&second.path).unwrap();
    home.add("s", "back.txt", "123");
    home.store.delete("s", &first.id).unwrap();
    assert_eq!(totals(), (1, 3));
    home.wait(2 * DAY);
    home.store.sweep(DAY).unwrap();
    assert_eq!(totals(), (0, 0));
}

#[test]
fn closing_cards_to_delete_spares_what_a_message_or_a_receipt_holds() {
    let home = Home::new();
    let queued = home.add("s", "queued.txt", "q");
    home.store.hold("s", "m", &[]).unwrap();
    let ids = [queued.file_id, receipt(&home, "staged.txt", "s").file_id, home.add("s", "open.txt", "o").file_id];
    assert_eq!(home.store.delete_files(&ids, true).unwrap().removed, ids[2..]);
    assert_eq!(home.contents(), ["queued.txt", "staged.txt"]);
}

#[test]
fn a_receipt_keeps_its_file_for_a_day_or_until_its_message_is_delivered() {
    let mut home = Home::new();
    let [idle, taken] = ["idle", "taken"].map(|name| receipt(&home, name, name));
    home.store.hold("s", "m", std::slice::from_ref(&taken.id)).unwrap();
    home.wait(23 * HOUR);
    assert_eq!(home.store.sweep(HOUR).unwrap(), 0);
    home.reopen(|_| {});
    home.wait(2 * HOUR);
    assert_eq!(home.store.sweep(HOUR).unwrap(), 1);
    assert!(home.store.receipt("s", &idle.id).unwrap().is_none());
    assert_eq!(home.store.attachments("s", "m").unwrap()[0].name, "taken");
    home.store.release("m").unwrap();
    assert!(home.store.receipt("s", &taken.id).unwrap().is_none());
}

#[test]
fn a_receipt_is_no_card() {
    let home = Home::new();
    let [one, other] = [(); 2].map(|()| receipt(&home, "a.txt", "a"));
    assert_ne!(one.id, other.id);
    home.store.remove_all("s").unwrap();
    home.store.move_session("s", "t").unwrap();
    assert!(home.store.cards("s").unwrap().is_empty() && home.store.attachments("s", "m").unwrap().is_empty());
    assert!(home.store.receipt("s", &one.id).unwrap().is_some());
}

#[test]
fn a_cancel_cannot_take_back_a_file_that_was_added_without_a_card() {
    let home = Home::new();
    let card = home.add("s", "a.txt", "a");
    home.try_add(Destination::Nobody, "b.txt", b"a").unwrap();
    home.store.take_back("s", &card.id).unwrap();
    assert_eq!(home.contents(), ["a.txt"]);
}

#[test]
fn deleting_and_sweeping_miss_no_file_between_commits() {
    let (home, source) = (Home::new(), tempfile::tempdir().unwrap());
    let paths: Vec<_> = (0..2600).map(|n| source.path().join(format!("{n}.txt"))).collect();
    paths.iter().enumerate().for_each(|(n, path)| fs::write(path, n.to_string()).unwrap());
    let cards = home.store.add_files(&Destination::Nobody, &paths).unwrap();
    let ids: Vec<_> = cards.iter().map(|card| card.file_id).collect();
    home.store.mark_messaged("s").unwrap();
    for held in [499, 500, 1800] {
        home.store.attach("s", ids[held]).unwrap();
    }

    let deleted = home.store.delete_files(&ids[..1300], false).unwrap();
    assert_eq!(deleted.removed, [&ids[..499], &ids[501..1300]].concat());
    assert_eq!(deleted.kept.iter().map(|file| file.id).collect::<Vec<_>>(), ids[499..501]);
    home.wait(2 * DAY);
    assert_eq!(home.store.sweep(DAY).unwrap(), 1299);
    assert_eq!(home.contents(), ["1800.txt", "499.txt", "500.txt"]);
}
