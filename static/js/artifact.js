// An artifact's own page. The second import typesets formulas.
import { enableCopy } from "./copy.js";
import "./patch.js";

enableCopy();
