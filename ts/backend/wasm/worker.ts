// The script of a worker in a browser.
import { serve } from './serve.js'

serve(self as unknown as MessagePort)
