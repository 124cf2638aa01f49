// A run's ratios as an SVG chart. Bars start at a tie on a logarithmic scale, so a loss weighs as much as a win.
import { type Results, summarise } from './results.js'

const WIDTH = 840
const MARGIN = 20
const PLOT = { left: 190, right: WIDTH - 70, top: 76 }
const ROW_HEIGHT = 20
const HEADING_HEIGHT = 38

/** With a ground of its own, since a page's theme need not be that of the system. */
export const STYLE = `svg { --ground: #fff; --ink: #1f2328; --faint: #59636e; --rule: #d1d9e0; --win: #0969da; --loss: #bc4c00 }
@media (prefers-color-scheme: dark) {
  svg { --ground: #0d1117; --ink: #f0f6fc; --faint: #9198a1; --rule: #3d444d; --win: #4493f8; --loss: #f0883e }
}
text { font: 13px system-ui, sans-serif; fill: var(--ink) }
line { stroke: var(--rule) }
.ground { fill: var(--ground); stroke: var(--rule) }
.strong { font-weight: 600 } .faint { fill: var(--faint) } .tie { stroke: var(--faint) }
.win { fill: var(--win) } .loss { fill: var(--loss) }`

const escapeXml = (words: string): string => words.replace(/[<>&]/g, character => `&#${character.charCodeAt(0)};`)

export const text = (x: number, y: number, words: string, attributes = ''): string =>
  `<text x="${x}" y="${y}" ${attributes}>${escapeXml(words)}</text>`

type Scale = (ratio: number) => number

function bar(job: string, ratio: number, y: number, xOf: Scale): string[] {
  const [left, right] = [xOf(Math.min(ratio, 1)), xOf(Math.max(ratio, 1))]
  const isLoss = ratio < 1
  return [
    text(MARGIN + 12, y + 14, job),
    `<rect class="${isLoss ? 'loss' : 'win'}" x="${left}" y="${y + 3}" width="${Math.max(right - left, 1)}" height="14"/>`,
    text(right + 6, y + 14, `${ratio.toFixed(2)}×${isLoss ? ' lost' : ''}`),
  ]
}

/** Undefined if the run has no complete summary. */
export function chart(results: Results): string | undefined {
  const summaries = summarise(results)
  if (summaries.length === 0) return undefined
  const powers = summaries.flatMap(({ ratios }) => ratios.map(Math.log2))
  const [lowest, highest] = [Math.floor(Math.min(-1, ...powers)), Math.ceil(Math.max(1, ...powers))]
  const xOf: Scale = ratio =>
    Math.round(PLOT.left + ((Math.log2(ratio) - lowest) / (highest - lowest)) * (PLOT.right - PLOT.left))
  const ticks = Array.from({ length: highest - lowest + 1 }, (_, index) => 2 ** (lowest + index))

  const shapes = ticks.map(tick => text(xOf(tick), PLOT.top, `${tick}×`, 'class="faint" text-anchor="middle"'))
  let y = PLOT.top
  for (const { name, peers, jobs, ratios, geometricMean } of summaries) {
    y += HEADING_HEIGHT
    const rival = peers.length > 1 ? `the fastest of ${peers.join(', ')}` : peers[0]
    const heading = `${name}, against ${rival}: geometric mean ${geometricMean.toFixed(2)}×`
    shapes.push(text(MARGIN, y - 8, heading, 'class="strong"'))
    const span = `y1="${y}" y2="${y + jobs.length * ROW_HEIGHT}"`
    shapes.push(
      ...ticks.map(tick => `<line x1="${xOf(tick)}" x2="${xOf(tick)}" ${span}${tick === 1 ? ' class="tie"' : ''}/>`),
    )
    shapes.push(...jobs.flatMap((job, row) => bar(job, ratios[row], y + row * ROW_HEIGHT, xOf)))
    y += jobs.length * ROW_HEIGHT
  }
  const title = "Speed of marquetry: the peer's time over ours"
  const machine = results.machine + (results.chromium ? `, Chromium ${results.chromium.version}` : '')
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" viewBox="0 0 ${WIDTH} ${y + MARGIN}" role="img">`,
    `<title>${title}</title>`,
    `<style>${STYLE}</style>`,
    `<rect class="ground" x="0.5" y="0.5" width="${WIDTH - 1}" height="${y + MARGIN - 1}" rx="6"/>`,
    text(MARGIN, 28, title, 'class="strong"'),
    text(MARGIN, 48, machine, 'class="faint"'),
    ...shapes,
    '</svg>\n',
  ].join('\n')
}
