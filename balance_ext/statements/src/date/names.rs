//! The words within dates.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::words::{Folded, Words};

/// Full names. Any start of three letters or more that fits only one month is read too.
const MONTHS: [&str; 12] = [
    "january januar jänner janvier enero gennaio janeiro januari tammikuuta stycznia styczeń ledna leden ocak января январь ianuarie",
    "february februar février febrero febbraio fevereiro februari helmikuuta lutego luty února şubat февраля февраль februarie",
    "march märz maerz mrz mars marzo março maart mrt marts maaliskuuta marca marzec března březen mart марта martie maret március",
    "april avril abril aprile huhtikuuta kwietnia kwiecień dubna duben nisan апреля апрель aprilie",
    "may mai mayo maggio maio mei maj toukokuuta maja května květen mayıs мая май május",
    "june juni juin junio giugno junho kesäkuuta czerwca czerwiec června červen haziran июня июнь iunie június",
    "july juli juillet julio luglio julho heinäkuuta lipca lipiec července červenec temmuz июля июль iulie július",
    "august août agosto augustus augusti elokuuta sierpnia sierpień srpna srpen ağustos августа agustus augusztus",
    "september septembre septiembre settembre setembro syyskuuta września wrzesień září eylül сентября сентябрь septembrie szeptember",
    "october oktober octobre octubre ottobre outubro lokakuuta października října říjen ekim октября октябрь octombrie",
    "november novembre noviembre novembro marraskuuta listopadu listopada kasım ноября ноябрь noiembrie",
    "december dezember décembre diciembre dicembre dezembro desember joulukuuta grudnia grudzień prosince prosinec aralık декабря декабрь decembrie",
];

pub static FILLERS: Words = Words::new("st|nd|rd|th|of|de|del|er|年|月|년|월");

pub static WEEKDAYS: Words = Words::new(
    "mon|tue|tues|wed|thu|thur|thurs|fri|sat|sun|monday|tuesday|wednesday|thursday|friday|saturday|sunday|\
     mo|di|mi|do|fr|sa|so|montag|dienstag|mittwoch|donnerstag|freitag|samstag|sonntag|ma|wo|vr|za|zo|\
     lun|mar|mer|jeu|ven|sam|dim|lundi|mardi|mercredi|jeudi|vendredi|samedi|dimanche|mié|jue|vie|sáb|dom|gio|\
     lunes|martes|miércoles|jueves|viernes|sábado|domingo|seg|ter|qua|qui|sex",
);

static STARTS: LazyLock<HashMap<String, Option<i32>>> = LazyLock::new(|| {
    let mut starts = HashMap::new();
    for (month, names) in (1..).zip(MONTHS) {
        for name in Folded::new(names).as_str().split(' ') {
            for end in name.char_indices().map(|(at, letter)| at + letter.len_utf8()).skip(2) {
                let known = starts.entry(name[..end].to_owned()).or_insert(Some(month));
                *known = known.filter(|known| *known == month);
            }
        }
    }
    // It also starts the Finnish November.
    starts.insert("mar".into(), Some(3));
    starts
});

pub fn month(folded: &str) -> Option<i32> {
    *STARTS.get(folded)?
}

pub fn has_month(text: &str) -> bool {
    text.contains(char::is_alphabetic)
        && Folded::new(text).as_str().split(' ').any(|word| month(word).is_some())
}
