import { mountCard } from "../lib/card";
import { find } from "../lib/dom";

mountCard(find(".approval"));
