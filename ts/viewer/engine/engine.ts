// Answers the page's questions about one file, folder or table.
import { errorOf } from './failure.js'
import { Layouts } from './layouts.js'
import { overviewOf } from './overview.js'
import { profile, profileCost } from './profile.js'
import type { Answer, Calls, Engine, Question, Task } from './protocol.js'
import { Results } from './results.js'
import { save } from './save.js'
import { type Input, Subject } from './subject.js'

type Handlers = { [Name in keyof Calls]: (question: Question<Name>, task: Task) => Promise<Answer<Name>> }

/** Closing the engine closes `input`. */
export async function openEngine(input: Input, name: string): Promise<Engine> {
  const subject = new Subject(input, await input.browse())
  const results = new Results(subject)
  const layouts = new Layouts(subject)
  const handlers: Handlers = {
    cost: ({ where, columns }, task) => subject.bytesToFetch(where, columns, task),
    seekCost: (question, task) => results.seekCost(question, task),
    profileCost: (question, task) => profileCost(subject, question, task),
    search: (query, task) => results.search(query, task),
    seek: (question, task) => results.seek(question, task),
    block: (question, task) => results.block(question, task),
    value: (question, task) => results.value(question, task),
    profile: (question, task) => profile(subject, question, task),
    plan: (question, task) => layouts.plan(question, task),
    bands: (question, task) => layouts.bands(question, task),
    chunk: (question, task) => layouts.chunk(question, task),
    save: (question, task) => save(subject, question, task),
  }
  return {
    overview: await overviewOf(subject, name),
    async ask(call, question, task) {
      if (!Object.hasOwn(handlers, call)) throw errorOf({ message: 'The viewer knows no such question.' })
      return handlers[call](question, task)
    },
    close: () => void input.close(),
  }
}
