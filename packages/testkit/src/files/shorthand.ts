// Named re-exports: taking these from the namespace object would keep all of Schema in a bundle.
export {
  Array as List,
  Boolean as Flag,
  Literals,
  optionalKey as maybe,
  String as Text,
  Struct,
  Union,
} from "effect/Schema"
