// The part of avsc that has types alone, without its RPC and its IDL parser.
declare module 'avsc/lib/types.js' {
  import type { Type, types } from 'avsc'

  const avsc: { Type: typeof Type; builtins: typeof types }
  export default avsc
}
