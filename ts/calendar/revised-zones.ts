// Spark's tables were made from the time zone database of 2022. These zones have since been corrected or merged with
// others there, so a runtime's rules are not the ones that Spark writes by.

export interface ZoneRules {
  /** The latest one, without summer time. */
  standardOffset: number
  firstOffset: number
  /** Ascending. Local times that were skipped have the offset before a change, and repeated ones the offset after it. */
  changes: [localSecond: number, offset: number][]
}

type Entry = [names: string[], standardOffset: number, firstOffset: number, ...changes: ZoneRules['changes']]

const LIKE_MAPUTO = ['Blantyre', 'Bujumbura', 'Gaborone', 'Harare', 'Kigali', 'Lubumbashi', 'Lusaka', 'Maputo']

const ENTRIES: Entry[] = [
  [LIKE_MAPUTO.map(city => `Africa/${city}`), 7200, 7820],
  [['America/Matamoros'], -21_600, -24_000],
  [['America/Nipigon'], -18_000, -21_184, [-2_366_752_016, -18_000]],
  [['America/Rainy_River'], -21_600, -22_696, [-2_366_754_104, -21_600]],
  [['America/Thunder_Bay'], -18_000, -21_420, [-2_366_755_380, -21_600]],
  [['America/Yellowknife'], -25_200, 0],
  [['Antarctica/Casey'], 39_600, 0],
  [['Antarctica/Vostok'], 21_600, 21_020],
  [['Asia/Choibalsan'], 28_800, 27_480],
  [['Asia/Manila'], 28_800, -57_360, [-3_944_592_000, 29_040], [-2_229_293_040, 28_800]],
  [['Europe/Uzhgorod'], 7200, 5352, [-2_500_936_152, 3600]],
  [['Europe/Zaporozhye'], 7200, 8440, [-2_840_140_840, 8400]],
  [['WET'], 0, 0],
  [['CET', 'MET'], 3600, 3600],
  [['EET'], 7200, 7200],
  [['EST5EDT'], -18_000, -18_000],
  [['CST6CDT'], -21_600, -21_600],
  [['MST7MDT'], -25_200, -25_200],
  [['PST8PDT'], -28_800, -28_800],
]

export const REVISED_ZONES = new Map<string, ZoneRules>(
  ENTRIES.flatMap(([names, standardOffset, firstOffset, ...changes]) =>
    names.map(name => [name, { standardOffset, firstOffset, changes }] as const),
  ),
)
