/* The whole of a library that matters only for its name and its dependencies. */
extern const int stub;
const int stub = 0;
