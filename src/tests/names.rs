use super::*;
use crate::names::{Portable, check, check_path};

#[test]
fn stores_every_pickable_name_in_a_portable_form() {
    let home = Home::new();
    for (given, stored) in [
        ("副本.jpeg", "副本.jpeg"),
        ("cafe\u{301}.txt", "café.txt"),
        ("Screenshot 1.01.11\u{202f}AM.png", "Screenshot 1.01.11 AM.png"),
        ("全角\u{3000}空格.txt", "全角 空格.txt"),
        ("a\nb.txt", "a_b.txt"),
        ("test: a.json", "test_ a.json"),
        ("\\*?\"<>|.md", "_______.md"),
        ("photo\u{202e}gpj.exe", "photo_gpj.exe"),
        ("CON.txt", "_CON.txt"),
        ("lpt1", "_lpt1"),
        ("COM10.txt", "COM10.txt"),
        ("a.", "a"),
        ("...", "_"),
        ("a..b.txt", "a..b.txt"),
        (".gitignore", ".gitignore"),
        (".dfu-index.json", "_.dfu-index.json"),
        (".DFU-store.db", "_.DFU-store.db"),
    ] {
        let card = home.add("s", given, given);
        assert_eq!((card.name.as_str(), stored_name(&card)), (given, stored));
        assert_eq!(fs::read_to_string(&card.path).unwrap(), given);
    }
}

#[test]
fn refuses_names_that_could_leave_the_folder() {
    for name in ["", ".", "..", "a/b", "../a", "a\0b", "..\\a", "a\\..\\b", &"a".repeat(3001)] {
        assert_eq!(code(check(name)), "INVALID_NAME", "{name:?}");
    }
    for path in ["/a", "a/", "a//b", "a/../b", "a/./b"] {
        assert_eq!(code(check_path(path)), "INVALID_NAME", "{path:?}");
    }
}

#[test]
fn puts_the_number_before_the_whole_extension() {
    for (given, numbered) in [("a.tar.gz", "a-1.tar.gz"), ("v1.2.txt", "v1.2-1.txt"), (".env", ".env-1"), ("a", "a-1")]
    {
        assert_eq!(Portable::file(given).numbered(1), numbered);
    }
    assert_eq!(Portable::folder("my.app").numbered(2), "my.app-2");
}

#[test]
fn cuts_a_long_name_on_a_character_and_keeps_its_extension() {
    let home = Home::new();
    let given = format!("{}.pdf", "报".repeat(90));
    assert_eq!(stored_name(&home.add("s", &given, "one")), format!("{}.pdf", "报".repeat(83)));
    assert_eq!(stored_name(&home.add("s", &given, "two")), format!("{}-1.pdf", "报".repeat(83)));
}
