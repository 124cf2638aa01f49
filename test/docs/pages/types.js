export const packages = ['apache-arrow']
