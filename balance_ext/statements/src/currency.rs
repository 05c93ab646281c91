//! Currency codes and the symbols that stand for them.

/// ISO 4217, with the retired codes that old statements carry.
const CODES: &str = "AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB \
    BRL BSD BTN BWP BYN BZD CAD CDF CHF CLP CNY COP CRC CUP CVE CZK DEM DJF DKK DOP DZD EEK EGP ERN \
    ETB EUR FJD FKP GBP GEL GHS GIP GMD GNF GTQ GYD HKD HNL HRK HTG HUF IDR ILS INR IQD IRR ISK JMD \
    JOD JPY KES KGS KHR KMF KPW KRW KWD KYD KZT LAK LBP LKR LRD LSL LTL LVL LYD MAD MDL MGA MKD MMK \
    MNT MOP MRU MUR MVR MWK MXN MYR MZN NAD NGN NIO NOK NPR NZD OMR PAB PEN PGK PHP PKR PLN PYG QAR \
    RON RSD RUB RWF SAR SBD SCR SDG SEK SGD SHP SKK SLE SOS SRD SSP STN SYP SZL THB TJS TMT TND TOP \
    TRY TTD TWD TZS UAH UGX USD UYU UZS VES VND VUV WST XAF XCD XCG XOF XPF YER ZAR ZMW ZWG ";

/// Spellings in lower case, and the currencies that they can mean.
const SYMBOLS: &[(&[&str], &str)] = &[
    (
        &["$"],
        "USD CAD AUD NZD SGD HKD TWD MXN ARS CLP COP UYU DOP BRL JMD TTD BBD BSD BZD BMD BND FJD GYD KYD LRD NAD SBD SRD XCD CUP MOP",
    ),
    (&["€", "euro", "euros"], "EUR"),
    (&["£"], "GBP EGP GIP FKP SHP"),
    (&["¥", "￥"], "JPY CNY"),
    (&["円", "日元"], "JPY"),
    (&["元"], "CNY TWD HKD"),
    (&["rmb", "人民币", "人民币元"], "CNY"),
    (&["美元", "us$", "u$s", "$us"], "USD"),
    (&["港币", "hk$"], "HKD"),
    (&["c$", "ca$"], "CAD"),
    (&["a$", "au$"], "AUD"),
    (&["nz$"], "NZD"),
    (&["s$"], "SGD"),
    (&["nt$"], "TWD"),
    (&["mx$"], "MXN"),
    (&["r$"], "BRL"),
    (&["₹"], "INR"),
    (&["rs", "₨"], "INR PKR LKR NPR MUR"),
    (&["kr"], "SEK NOK DKK ISK"),
    (&["fr", "sfr"], "CHF"),
    (&["kč", "kc"], "CZK"),
    (&["zł", "zl"], "PLN"),
    (&["ft"], "HUF"),
    (&["lei"], "RON MDL"),
    (&["лв"], "BGN"),
    (&["₽", "руб", "rur"], "RUB"),
    (&["₴", "грн"], "UAH"),
    (&["₺", "tl"], "TRY"),
    (&["₩", "원"], "KRW"),
    (&["₪", "nis"], "ILS"),
    (&["₫", "đ"], "VND"),
    (&["₱"], "PHP"),
    (&["₦"], "NGN"),
    (&["฿"], "THB"),
    (&["rp"], "IDR"),
    (&["rm"], "MYR"),
    (&["r"], "ZAR"),
];

/// The codes that a written currency can mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Currency(&'static str);

impl Currency {
    /// Reads a code or a symbol, in any letter case.
    pub fn parse(word: &str) -> Option<Self> {
        let word = word.trim_end_matches('.');
        if word.is_empty() || word.len() > 12 {
            return None;
        }
        if let Ok(mut letters) = <[u8; 3]>::try_from(word.as_bytes()) {
            letters.make_ascii_uppercase();
            let (codes, _) = CODES.as_bytes().as_chunks::<4>();
            if let Ok(index) = codes.binary_search_by(|code| code[..3].cmp(&letters)) {
                return Some(Self(&CODES[index * 4..index * 4 + 3]));
            }
        }
        let word = word.to_lowercase();
        let symbol = SYMBOLS.iter().find(|(spellings, _)| spellings.contains(&word.as_str()));
        symbol.map(|(_, codes)| Self(codes))
    }

    pub fn codes(self) -> impl Iterator<Item = &'static str> {
        self.0.split(' ')
    }

    pub fn can_be(self, code: &str) -> bool {
        self.codes().any(|candidate| candidate == code)
    }

    /// The likeliest code.
    pub fn code(self) -> &'static str {
        &self.0[..3]
    }
}
