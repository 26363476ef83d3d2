// A filter as a row of the builder holds it, in three texts, and as the API takes it.

export const OPERATIONS = {
  eq: "is",
  neq: "is not",
  contains: "contains",
  ncontains: "lacks",
  word: "has word",
  nword: "lacks word",
  in: "is one of",
  nin: "is none of",
  gt: ">",
  gte: "≥",
  lt: "<",
  lte: "≤",
  cidr: "in CIDR",
  ncidr: "not in CIDR",
  regex: "regex",
  nregex: "not regex",
};
// Of a new row, by its type.
export const FIRST_OPERATIONS = { labels: "eq", message: "contains", anywhere: "word" };
const MOST_LISTED = 50;

// In a row, such an operation's values have commas between them.
export const takesList = ({ operation }) => /^n?(in|cidr)$/.test(operation);
export const hasField = ({ type }) => type !== "message" && type !== "anywhere";

// A filter that three inputs cannot state exactly is kept `whole`: it is shown, can be removed, and is sent as it is.
export function asRow(filter) {
  const { field = "", operation, values, value = values?.join(", "), type } = filter;
  const isPlain = (each) => listIn(each)[0] === each;
  const valuesFit = !values || (takesList(filter) && values.length <= MOST_LISTED && values.every(isPlain));
  const fits = Object.hasOwn(OPERATIONS, operation) && field === field.trim() && valuesFit;
  return fits ? { field, operation, value, type: type || "labels" } : { whole: filter };
}

// As typed, complete or not. `asRow` gives the row back.
export function asTyped({ whole, field, operation, value, type }) {
  return whole ?? { ...(hasField({ type }) && { field: field.trim() }), operation, value, type };
}

export function asSent(row) {
  if (row.whole || !takesList(row)) return asTyped(row);
  const { value, ...rest } = asTyped(row);
  return { ...rest, values: listIn(value) };
}

// False for a row that is still as it was added.
export function isFilled({ whole, field, operation, value, type }) {
  return Boolean(
    whole || field.trim() || value || (!hasField({ type }) && operation !== FIRST_OPERATIONS[type]),
  );
}

function listIn(text) {
  return text
    .split(",")
    .map((each) => each.trim())
    .filter(Boolean);
}
