import { callEffect } from "../../model/effects/calls.js";
import { type Judgement, protocolSign, type Sign } from "../../model/effects/evidence.js";
import { callName } from "../../model/naming/calls.js";
import { pluralPhrase, words } from "../../model/naming/words.js";
import { lastName, type Method, type Service, scopeOf } from "./model.js";

/** As the whole of a method's name, each of these is something to look at. */
const VIEW = /^(range|status|info|stats|version|health|history)$/;
/** Alone, these say nothing without their service. */
const GENERIC = /^(get|list|find|search|query|read|check|watch|create|add|put|set|update|write|delete|remove)$/;

function serviceWords(service: Service): string[] {
  const all = words(lastName(service.name));
  const telling = all.filter((word) => !/^(service|svc|api|server|grpc|rpc|v\d+)$/.test(word));
  return telling.length > 0 ? telling : all;
}

/** The one thing that a method such as `Status` or `Auth.AuthStatus` shows. */
function viewOf(method: Method, service: Service): string | undefined {
  const subject = serviceWords(service);
  const [only = "", ...others] = words(method.name).filter((word) => !subject.includes(word));
  return others.length === 0 && VIEW.test(only) ? only : undefined;
}

export function candidateNames(method: Method, service: Service): string[][] {
  const subject = serviceWords(service);
  const view = viewOf(method, service);
  const [verb = "", ...rest] = view ? ["get", ...subject, view] : callName(words(method.name));
  const isBare = rest.length === 0 && GENERIC.test(verb) && !subject[0]?.startsWith(verb);
  const nouns = isBare ? subject : rest;
  const isListOfOne = verb === "list" && words(method.name)[0] !== "list" && nouns.length === 1;
  const short = [verb, ...(isListOfOne ? pluralPhrase(nouns) : nouns)];
  const withService = [verb, ...subject.filter((word) => !rest.includes(word)), ...rest];
  const packageWords = words(scopeOf(service.name));
  return [short, withService, [...withService, ...packageWords.slice(-1)], [...withService, ...packageWords]];
}

function declaredSign({ idempotency, http }: Method): Sign | undefined {
  if (http.delete !== undefined) return protocolSign("DELETE", "destructive");
  if (http.put !== undefined) return protocolSign("PUT", "write");
  if (http.patch !== undefined) return protocolSign("PATCH", "write");
  if (idempotency === "NO_SIDE_EFFECTS") return protocolSign(idempotency, "read");
  return http.get === undefined ? undefined : protocolSign("GET", "read");
}

export function effectOf(method: Method, service: Service, description: string): Judgement {
  const view = viewOf(method, service);
  const declared = declaredSign(method) ?? (view ? { source: "name", text: view, effect: "read" } : undefined);
  return callEffect({ name: method.name, description, declared, isPosted: method.http.post !== undefined });
}
