import { serveBucket } from '../bucket.js'

export const setUp = ({ path }) => serveBucket(path('bucket'))
