// A user's new project, made from the packed package and from the recipes in the docs.
import { exec, execFileSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs'
import { delimiter, dirname, join } from 'node:path'
import { inject } from 'vitest'
import { inRepository } from '../browser/site.js'

/** A line that is a comment with only a file's name. */
const FILE_NAME = /^(?:\/\/|<!--) ([\w/.-]+\.\w+)(?: -->)?\n/m

function namedFiles(code) {
  const [, ...parts] = code.split(FILE_NAME)
  return parts.flatMap((name, index) => (index % 2 ? [] : [[name, parts[index + 1]]]))
}

/** The files and the shell commands under one heading of a page in docs/. */
export function recipe(heading, page = 'set-ups.md') {
  const sections = readFileSync(inRepository(`docs/${page}`), 'utf8').split(/^(?=#+ )/m)
  const section = sections.find(text => text.split('\n')[0].replace(/^#+ /, '') === heading)
  if (!section) throw new Error(`docs/${page} has no heading "${heading}".`)
  const blocks = [...section.matchAll(/^```(\w+)\n(.*?)^```/gms)]
  const files = blocks.flatMap(([, , code]) => namedFiles(code))
  const commands = blocks.flatMap(([, language, code]) => (language === 'sh' ? code.trim().split('\n') : []))
  return { files: Object.fromEntries(files), commands }
}

/** Without what npm and Vitest add, and with no tool calling its makers. */
const environment = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(npm_|VITEST|NODE_(ENV|PATH)$)/.test(name))),
  PATH: [inRepository('test/set-ups/node_modules/.bin'), process.env.PATH].join(delimiter),
  NO_COLOR: '1',
  DO_NOT_TRACK: '1',
  DENO_NO_UPDATE_CHECK: '1',
  NEXT_TELEMETRY_DISABLED: '1',
  WRANGLER_SEND_METRICS: 'false',
  WRANGLER_SEND_ERROR_REPORTS: 'false',
  // The banner looks for a newer version.
  WRANGLER_HIDE_BANNER: 'true',
  CLOUDFLARE_CF_FETCH_ENABLED: 'false',
  npm_config_offline: 'true',
  npm_config_update_notifier: 'false',
}

export class Project {
  /** `files` are texts by path, beside the round-trip.js that all recipes share. */
  constructor(files) {
    const tarball = inject('tarball')
    this.folder = mkdtempSync(join(dirname(tarball), 'project-'))
    this.env = { ...environment, DENO_DIR: this.path('.deno') }
    const installed = this.path('node_modules/marquetry')
    mkdirSync(installed, { recursive: true })
    execFileSync('tar', ['-xzf', tarball, '-C', installed, '--strip-components=1'])
    const manifest = JSON.stringify({ private: true, dependencies: { marquetry: '*' } })
    this.write({ 'package.json': manifest, ...recipe('Set-ups').files, ...files })
  }

  path(name) {
    return join(this.folder, name)
  }

  write(files) {
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(this.path(name)), { recursive: true })
      writeFileSync(this.path(name), text)
    }
  }

  /** Runs a line of shell, and resolves to all that it printed. */
  run(command) {
    return new Promise((resolve, reject) => {
      exec(command, { cwd: this.folder, env: this.env }, (error, stdout, stderr) =>
        error ? reject(new Error(error.message + stdout)) : resolve(stdout + stderr),
      )
    })
  }
}
