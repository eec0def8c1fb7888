// The functions of the project in the working folder, and its calls as the TypeScript compiler
// resolves them. A JSX element is a call of its component. No packages need be installed.
const path = require("node:path");
const ts = require("typescript");

const root = process.cwd();
const { config } = ts.readConfigFile("tsconfig.json", ts.sys.readFile);
const { fileNames, options } = ts.parseJsonConfigFileContent(config, ts.sys, root);
// Packages that happen to be installed above the project must not change the result.
const host = ts.createCompilerHost(options);
host.fileExists = (name) => name.startsWith(`${root}/`) && ts.sys.fileExists(name);
const program = ts.createProgram(fileNames, { ...options, types: [] }, host);
const checker = program.getTypeChecker();

const OUTSIDE = Symbol("outside");
const WRAPPERS = /^(React\.)?(memo|forwardRef|useCallback)$/;
const ownPrefixes = [".", ...Object.keys(options.paths ?? {}).map((key) => key.replace("*", ""))];
const isOwn = (node) => !program.isSourceFileDefaultLibrary(node.getSourceFile());
const isLambda = (node) => ts.isArrowFunction(node) || ts.isFunctionExpression(node);
const nameOf = (node) => (ts.isPropertyAccessExpression(node) ? node.name : node);

function* walk(node) {
  yield node;
  const children = [];
  ts.forEachChild(node, (child) => void children.push(child));
  for (const child of children) yield* walk(child);
}

function placeOf(node) {
  const file = node.getSourceFile();
  const { line } = file.getLineAndCharacterOfPosition((node.name ?? node).getStart());
  return [path.relative(root, file.fileName), line + 1];
}

function emit(name, fields) {
  const [file, line] = placeOf(name);
  console.log(JSON.stringify({ path: file, line, name: name.text, ...fields }));
}

// An expression without the brackets, assertions and wrappers that leave it the same function.
function bare(node) {
  if (ts.isCallExpression(node) && node.arguments[0] && WRAPPERS.test(node.expression.getText())) {
    return bare(node.arguments[0]);
  }
  const wraps = [ts.isParenthesizedExpression, ts.isAsExpression, ts.isNonNullExpression];
  return wraps.some((test) => test(node)) ? bare(node.expression) : node;
}

const holdsValue = (node) =>
  ts.isVariableDeclaration(node) || ts.isPropertyAssignment(node) || ts.isPropertyDeclaration(node);
const isTopLevel = (node) =>
  ts.isVariableDeclaration(node) && ts.isSourceFile(node.parent.parent.parent ?? node);

function isFunction(node) {
  if (holdsValue(node)) return Boolean(node.initializer) && isLambda(bare(node.initializer));
  const forms = [ts.isFunctionDeclaration, ts.isMethodDeclaration, ts.isMethodSignature];
  return forms.some((test) => test(node));
}

function symbolOf(node) {
  const { parent, name } = node;
  if (ts.isSourceFile(parent) || isTopLevel(node)) return name.text;
  const isMember = ts.isClassDeclaration(parent) || ts.isInterfaceDeclaration(parent);
  return isMember && parent.name && ts.isSourceFile(parent.parent)
    ? `${parent.name.text}.${name.text}`
    : "";
}

function isFromLibrary(symbol) {
  for (; symbol?.flags & ts.SymbolFlags.Alias; symbol = checker.getImmediateAliasedSymbol(symbol)) {
    const statement = ts.findAncestor(symbol.declarations?.[0], (node) => node.moduleSpecifier);
    const module = statement?.moduleSpecifier;
    if (module && !checker.getSymbolAtLocation(module)?.declarations?.some(ts.isSourceFile)) {
      return !ownPrefixes.some((prefix) => module.text.startsWith(prefix));
    }
  }
  return false;
}

// The next three give declarations. OUTSIDE stands for a library's, and null for an unknown one.
function resolveExpression(expression, depth = 0) {
  const node = bare(expression);
  if (!ts.isIdentifier(node) && !ts.isPropertyAccessExpression(node)) return [null];
  let first = node;
  while (ts.isPropertyAccessExpression(first)) first = first.expression;
  if (isFromLibrary(checker.getSymbolAtLocation(first))) return [OUTSIDE];
  return resolveSymbol(checker.getSymbolAtLocation(nameOf(node)), depth);
}

function resolveSymbol(symbol, depth) {
  if (isFromLibrary(symbol)) return [OUTSIDE];
  if (symbol?.flags & ts.SymbolFlags.Alias) symbol = checker.getAliasedSymbol(symbol);
  const isType = (node) => ts.isInterfaceDeclaration(node) || ts.isTypeAliasDeclaration(node);
  const declarations = symbol?.declarations?.filter((node) => !isType(node));
  if (!declarations?.length || depth > 20) return [null];
  return declarations.flatMap((node) => resolveDeclaration(node, depth + 1));
}

function resolveDeclaration(node, depth) {
  if (!isOwn(node)) return [OUTSIDE];
  if (isFunction(node) || ts.isClassDeclaration(node)) return [node];
  if (ts.isExportAssignment(node)) return resolveExpression(node.expression, depth);
  if (ts.isShorthandPropertyAssignment(node)) {
    return resolveSymbol(checker.getShorthandAssignmentValueSymbol(node), depth);
  }
  if (ts.isBindingElement(node) && ts.isObjectBindingPattern(node.parent)) {
    const owner = checker.getTypeAtLocation(node.parent);
    return resolveSymbol(owner.getProperty((node.propertyName ?? node.name).getText()), depth);
  }
  const isConstant = ts.isVariableDeclaration(node) && node.parent.flags & ts.NodeFlags.Const;
  if (!node.initializer || !(isConstant || ts.isPropertyAssignment(node))) return [null];
  // A component that is loaded lazily stands for a function that is not named here.
  if (/\bimport\(/.test(node.initializer.getText())) return [null];
  const isMade = isTopLevel(node) && ts.isCallExpression(bare(node.initializer));
  return isMade ? [node] : resolveExpression(node.initializer, depth);
}

// The declarations of the classes and interfaces that a class or an object literal conforms to.
function ancestorsOf(node, found = new Set()) {
  const written = node.heritageClauses?.flatMap((clause) => [...clause.types]) ?? [];
  const types = ts.isObjectLiteralExpression(node)
    ? [checker.getContextualType(node)]
    : written.map((type) => checker.getTypeAtLocation(type));
  for (const ancestor of types.flatMap((type) => type?.getSymbol()?.declarations ?? [])) {
    if (ancestor !== node && !found.has(ancestor)) ancestorsOf(ancestor, found.add(ancestor));
  }
  return found;
}

function overrides(callee, targets, methods) {
  const isMember = ts.isPropertyAccessExpression(callee);
  if (isMember && callee.expression.kind === ts.SyntaxKind.SuperKeyword) return [];
  const receiver = isMember && checker.getTypeAtLocation(callee.expression).getNonNullableType();
  const declared = receiver && checker.getApparentType(receiver).getSymbol()?.declarations;
  const owners = declared || targets.map((target) => target.parent);
  return (methods.get(nameOf(callee).text) ?? []).filter((method) => {
    const ancestors = ancestorsOf(method.parent);
    return !targets.includes(method) && owners.some((owner) => ancestors.has(owner));
  });
}

function calleeOf(node) {
  if (ts.isCallExpression(node) || ts.isNewExpression(node)) return bare(node.expression);
  if (ts.isTaggedTemplateExpression(node)) return node.tag;
  const isComponent =
    ts.isJsxOpeningLikeElement(node) && !/^[a-z][^.]*$/.test(node.tagName.getText());
  return isComponent ? node.tagName : null;
}

const nodes = program.getSourceFiles().filter(isOwn).flatMap((file) => [...walk(file)]);
const methods = new Map();
for (const node of nodes.filter((node) => node.name?.text && isFunction(node))) {
  emit(node.name, { symbol: symbolOf(node) });
  if (ts.isClassLike(node.parent) || ts.isObjectLiteralExpression(node.parent)) {
    methods.set(node.name.text, [...(methods.get(node.name.text) ?? []), node]);
  }
}
for (const callee of nodes.map(calleeOf).filter(Boolean)) {
  const found = resolveExpression(callee);
  if (found.includes(null)) continue;
  const targets = found.filter((target) => target !== OUTSIDE);
  const through = overrides(callee, targets, methods);
  emit(nameOf(callee), { targets: targets.map(placeOf), through: through.map(placeOf) });
}
