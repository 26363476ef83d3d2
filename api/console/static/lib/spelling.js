// A filter as text, for people to read.

const SIGNS = {
  eq: "=",
  neq: "!=",
  regex: "=~",
  nregex: "!~",
  contains: "*=",
  ncontains: "!*=",
  gt: ">",
  gte: ">=",
  lt: "<",
  lte: "<=",
};
const VALUES_SHOWN = 5;

// Among other values or filters, a value is quoted if its end would not be clear.
export function spelt({ field, operation, value, values, type, filters }, isAlone = true) {
  if (filters) return `(${filters.map((member) => spelt(member, false)).join(` ${type} `)})`;
  const operand = values ? listed(values) : isAlone ? value : delimited(value);
  return `${field || type}${SIGNS[operation] ?? ` ${operation} `}${operand}`;
}

function listed(values) {
  const more = values.length - VALUES_SHOWN;
  const shown = values.slice(0, VALUES_SHOWN).map(delimited).join(", ");
  return `(${shown}${more > 0 ? ` and ${more.toLocaleString("en")} more` : ""})`;
}

function delimited(value) {
  return /^[^\s(),"]+$/.test(value) ? value : JSON.stringify(value);
}
