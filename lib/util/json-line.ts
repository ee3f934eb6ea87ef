import * as v from "valibot";

/** Parses JSON that another program wrote. Text that is not JSON, or not of this shape, gives undefined. */
export function parseLine<S extends v.GenericSchema>(schema: S, line: string): v.InferOutput<S> | undefined {
  const parsed = v.safeParse(v.pipe(v.string(), v.parseJson(), schema), line);
  return parsed.success ? parsed.output : undefined;
}
