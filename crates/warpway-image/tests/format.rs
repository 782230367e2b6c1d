//! Stored images: what is written reads back, and nothing else reads at all.

use warpway_image::{Code, Error, Image, Key, Parameter, Static, index};

fn image(key: Option<Key>) -> Image {
    let statics = vec![Static { id: [2; 16], align: 4, initial: vec![1, 2, 3, 4] }];
    let parameters = vec![Parameter::Pointer, Parameter::Int(32), Parameter::Bytes(24, 8)];
    let code = Code::Ptx(75, "entry".into(), true, b".version 7.3".to_vec());
    let build = warpway_image::Build {
        target: "ptx:sm_75".into(),
        needs: Default::default(),
        sites: Vec::new(),
        code,
    };
    Image {
        key,
        name: "größe".into(),
        parameters,
        statics,
        builds: vec![build],
        reporter: None,
        shortcuts: vec![],
        plan: None,
    }
}

#[test]
fn an_image_reads_back_and_any_damage_is_noticed() {
    let (image, bytes) = (image(None), image(None).to_bytes());
    assert_eq!(Image::from_bytes(&bytes), Ok(image));
    for at in 0..bytes.len() {
        let mut changed = bytes.clone();
        changed[at] ^= 0x10;
        assert!(
            Image::from_bytes(&changed).is_err() && Image::from_bytes(&bytes[..at]).is_err(),
            "byte {at}"
        );
    }
}

#[test]
fn a_later_format_is_named() {
    let mut bytes = image(None).to_bytes();
    bytes[8] = 99;
    assert_eq!(Image::from_bytes(&bytes), Err(Error::TooNew(99)));
}

#[test]
fn images_are_found_between_a_linker_s_padding() {
    let keys = [1, 2].map(|id| Key::new([id; 16], "kernel", [8]));
    let [first, second] = keys.clone().map(|key| image(Some(key)).to_bytes());
    let section = [&[0; 3], &first[..], &image(None).to_bytes(), &second, &[0]].concat();
    assert_eq!(index(&section), Ok(keys.into_iter().zip([&first[..], &second]).collect()));
}

#[test]
fn zeros_take_no_room() {
    let mut image = image(Some(Key::new([0; 16], "kernel", [8])));
    image.statics[0].initial = [vec![1], vec![0; 16 << 20], vec![2]].concat();
    let bytes = image.to_bytes();
    assert!(bytes.len() < 512, "{} bytes", bytes.len());
    assert_eq!(index(&bytes), Ok(vec![(image.key.clone().unwrap(), &bytes[..])]));
    assert!(Image::from_bytes(&bytes) == Ok(image));
}
