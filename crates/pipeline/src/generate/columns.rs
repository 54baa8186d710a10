//! The columns of a call record, and how their values are drawn.
//!
//! Columns are drawn apart from each other, so the data compresses no better than real records would.

use super::random::Random;
use Values::{Code, Date, Decimal, Duration, Ended, Hex, Id, Integer, Name, Skewed, Started, Word};

pub(super) struct Column {
    pub(super) name: &'static str,
    null_percent: u64,
    values: Values,
}

enum Values {
    Id,
    Started,
    Ended,
    Duration,
    /// A day of the month after the call.
    Date,
    /// A prefix, then so many random digits.
    Code(&'static [&'static str], u32),
    /// Even between two bounds.
    Integer(i64, i64),
    /// Below a bound, and mostly small.
    Skewed(u64),
    /// Mostly near the lower of two bounds, which are in units of the last of so many decimal places.
    Decimal(u64, u64, u32),
    /// So many hex digits.
    Hex(u32),
    /// One of a list, the earlier the more often.
    Word(&'static [&'static str]),
    Name,
}

const fn column(name: &'static str, null_percent: u64, values: Values) -> Column {
    Column { name, null_percent, values }
}

const PHONE: Values = Code(&["479", "474", "4670", "4673", "452", "35840", "49151", "447"], 7);
const BOOLEAN: Values = Word(&["false", "true"]);

pub(super) const COLUMNS: [Column; 42] = [
    column("call_id", 0, Id),
    column("caller", 0, PHONE),
    column("callee", 1, PHONE),
    column("started", 0, Started),
    column("ended", 2, Ended),
    column("duration", 0, Duration),
    column("ring_time", 5, Skewed(60)),
    column("direction", 0, Word(&["out", "in", "transit"])),
    column("call_type", 0, Word(&["voice", "volte", "video", "wifi", "conference", "voicemail"])),
    column("status", 0, Word(&["closed", "billed", "open", "failed", "disputed"])),
    column("cause_code", 10, Word(&["16", "17", "19", "31", "21", "34", "41", "102", "1", "127"])),
    column("account_id", 0, Integer(10_000_000, 59_999_999)),
    column("customer", 3, Name),
    column("plan", 2, Word(&["basic", "smart", "family", "unlimited", "business", "student", "senior", "travel"])),
    column("prepaid", 0, BOOLEAN),
    column("imsi", 1, Code(&["24201", "24202", "24001", "23801", "24491", "26201"], 10)),
    column("imei", 8, Code(&["35", "86", "99"], 13)),
    column("device", 8, Code(&["SM-A", "SM-S", "iPhone-", "Pixel-", "XT", "CPH", "TA-"], 3)),
    column("cell_id", 3, Integer(100_000, 9_999_999)),
    column("area_code", 3, Integer(1000, 65_533)),
    column("city", 4, Word(CITIES)),
    column("dest_country", 1, Word(&["NO", "SE", "DK", "FI", "DE", "GB", "PL", "US", "ES", "FR", "LT", "IN", "CN"])),
    column("latitude", 15, Decimal(550_000, 710_000, 4)),
    column("longitude", 15, Decimal(50_000, 310_000, 4)),
    column("network", 0, Word(&["4G", "5G", "3G", "2G"])),
    column("carrier", 2, Word(&["Nordtel", "Fjordnet", "Polaris", "Vega", "Baltcom", "Isbre", "Skylink"])),
    column("roaming", 0, BOOLEAN),
    column("switch_id", 0, Code(&["osl", "sto", "cph", "hel"], 3)),
    column("trunk", 35, Code(&["T"], 4)),
    column("codec", 5, Word(&["AMR-WB", "EVS", "AMR", "G.711", "Opus", "G.729"])),
    column("signal_dbm", 8, Integer(-120, -50)),
    column("jitter_ms", 20, Decimal(0, 1500, 1)),
    column("packet_loss", 20, Decimal(0, 800, 2)),
    column("quality", 20, Decimal(100, 500, 2)),
    column("bytes_up", 10, Skewed(9_000_000)),
    column("bytes_down", 10, Skewed(9_000_000)),
    column("fee", 0, Decimal(0, 6000, 2)),
    column("tax", 3, Decimal(0, 1500, 2)),
    column("currency", 0, Word(&["NOK", "SEK", "EUR", "DKK", "GBP"])),
    column("promo_code", 75, Code(&["WINTER", "NEW", "VIP", "BACK"], 2)),
    column("bill_date", 5, Date),
    column("trace_id", 0, Hex(12)),
];

#[rustfmt::skip]
const CITIES: &[&str] = &[
    "Oslo", "Stockholm", "Helsinki", "Bergen", "København", "Göteborg", "Aarhus", "Trondheim", "Tampere", "Malmö",
    "Stavanger", "Uppsala", "Odense", "Turku", "Drammen", "Oulu", "Aalborg", "Tromsø", "Lund", "Espoo", "Västerås",
    "Esbjerg", "Lahti", "Kristiansand", "Umeå", "Randers", "Kuopio", "Bodø", "Hamar", "Kolding", "Pori", "Kiruna",
];

#[rustfmt::skip]
const GIVEN_NAMES: &[&str] = &[
    "Anna", "Lars", "Emma", "Jan", "Maria", "Erik", "Nora", "Ole", "Sofia", "Mikko", "Ingrid", "Per", "Aino", "Jonas",
    "Kari", "Bjørn", "Elsa", "Nils", "Freja", "Ali", "Liv", "Henrik", "Sara", "Søren", "Ida", "Matti", "Astrid",
    "Piotr", "Maja", "Omar", "Helmi", "Anders", "Åsa", "Tor", "Fatima", "Juha", "Signe", "José", "Mei", "Viktor",
];

/// A family name is a stem and an ending, which gives a thousand of them.
#[rustfmt::skip]
const NAME_STEMS: &[&str] = &[
    "Berg", "Lind", "Nord", "Ek", "Dal", "Sand", "Holm", "Lund", "Ny", "Hag", "Sol", "Ros", "Vik", "Sjö", "Alm",
    "Blom", "Fors", "Hed", "Strand", "Sund", "Gran", "Myr", "Øst", "Eng", "Haug", "Mo", "Sten", "Wall", "Bak", "Foss",
    "Hell", "Kvist", "Norr", "Rød", "Skog", "Tall", "Ul", "Vest", "Ås", "Bro", "Elv", "Fjell", "Hav", "Is", "Lyng",
    "Mar", "Ren", "Sval", "Tind", "Van",
];
#[rustfmt::skip]
const NAME_ENDINGS: &[&str] = &[
    "berg", "gren", "man", "lund", "stad", "land", "dahl", "ström", "en", "heim", "qvist", "vik", "by", "holm", "rud",
    "nes", "gaard", "in", "ell", "ander",
];

const DAY: u64 = 24 * 60 * 60;

/// One record in the making. Calls start on 1 to 30 January 2026, so they also end in that month.
pub(super) struct Call {
    id: u64,
    started: u64,
    duration: u64,
    random: Random,
}

impl Call {
    pub(super) fn new(id: u64, mut random: Random) -> Self {
        Self { id, started: random.below(30 * DAY), duration: random.skewed(1800), random }
    }

    /// Appends the record's line.
    pub(super) fn write(mut self, text: &mut Vec<u8>) {
        for column in &COLUMNS {
            if column.null_percent == 0 || self.random.below(100) >= column.null_percent {
                self.write_value(&column.values, text);
            }
            text.push(b',');
        }
        text.pop();
        text.push(b'\n');
    }

    fn write_value(&mut self, values: &Values, text: &mut Vec<u8>) {
        let random = &mut self.random;
        match *values {
            Id => integer(self.id, text),
            Started => time(self.started, text),
            Ended => time(self.started + self.duration, text),
            Duration => integer(self.duration, text),
            Date => {
                text.extend_from_slice(b"2026-02-");
                padded(1 + random.below(28), 2, text);
            }
            Code(prefixes, digits) => {
                word(prefixes, random, text);
                padded(random.below(10_u64.pow(digits)), digits, text);
            }
            Integer(low, high) => integer(low + random.below(high.abs_diff(low) + 1) as i64, text),
            Skewed(bound) => integer(random.skewed(bound), text),
            Decimal(low, high, places) => {
                let units = low + random.skewed(high - low + 1);
                integer(units / 10_u64.pow(places), text);
                text.push(b'.');
                padded(units % 10_u64.pow(places), places, text);
            }
            Hex(digits) => text.extend((0..digits).map(|_| b"0123456789abcdef"[random.below(16) as usize])),
            Word(words) => word(words, random, text),
            Name => {
                word(GIVEN_NAMES, random, text);
                text.push(b' ');
                word(NAME_STEMS, random, text);
                word(NAME_ENDINGS, random, text);
            }
        }
    }
}

fn word(words: &[&str], random: &mut Random, text: &mut Vec<u8>) {
    text.extend_from_slice(words[random.skewed(words.len() as u64) as usize].as_bytes());
}

fn integer(number: impl itoa::Integer, text: &mut Vec<u8>) {
    text.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}

/// A number below 10^`width`, with leading zeros.
fn padded(number: u64, width: u32, text: &mut Vec<u8>) {
    text.extend_from_slice(&itoa::Buffer::new().format(10_u64.pow(width) + number).as_bytes()[1..]);
}

/// A time, given in seconds since the month began.
fn time(seconds: u64, text: &mut Vec<u8>) {
    text.extend_from_slice(b"2026-01");
    for (separator, part) in
        [(b'-', 1 + seconds / DAY), (b' ', seconds / 3600 % 24), (b':', seconds / 60 % 60), (b':', seconds % 60)]
    {
        text.extend_from_slice(&[separator, b'0' + (part / 10) as u8, b'0' + (part % 10) as u8]);
    }
}
