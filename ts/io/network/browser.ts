import type { Fetch } from '../http/exchange.js'
import type { AwsProviderLoader, Md5 } from './network.js'

export const loadAwsProvider: AwsProviderLoader = undefined
export const md5: Md5 = undefined
export const defaultFetch: Fetch = (url, init) => fetch(url, init)
